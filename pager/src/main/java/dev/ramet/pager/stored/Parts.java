package dev.ramet.pager.stored;

import dev.ramet.blockstore.BlockStore;
import dev.ramet.pager.layout.LayerId;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Counts the holders of each part, and deletes its image after the last. The counts are rebuilt at start-up. */
public final class Parts {
    /** The scope of templates. */
    public static final String SYSTEM_SCOPE = "system";

    private static final Logger LOG = LoggerFactory.getLogger(Parts.class);

    /** A layer, and the scope that its parts are in. */
    record Shelf(String scope, LayerId layer) {
        static Shelf of(String savingScope, LayerId layer) {
            return new Shelf(layer.isTemplate() ? SYSTEM_SCOPE : savingScope, layer);
        }
    }

    private static final class Counted {
        final Part part;

        /** Without a bucket, empty for one that was found at start-up, until a recipe names it. */
        String scope = "";

        int holders;

        Counted(Part part) {
            this.part = part;
        }
    }

    /** Parts that are not deleted until this is closed. */
    public final class Hold implements AutoCloseable {
        private final Set<Counted> held = new LinkedHashSet<>();

        Part add(Shelf shelf, PartId id) {
            synchronized (Parts.this) {
                Counted counted = counted(id);
                counted.scope = shelf.scope();
                return take(counted);
            }
        }

        /** For a part that is held already. */
        Part add(PartId id) {
            synchronized (Parts.this) {
                return take(counted(id));
            }
        }

        /** Oldest first. Some may be damaged, or not committed. */
        List<Part> addAll(Shelf shelf) {
            return addAll(shelf.layer(), shelf.scope()::equals);
        }

        /** Those of every scope, which all hold the same bytes for a page. */
        List<Part> addAll(LayerId layer) {
            return addAll(layer, _ -> true);
        }

        private List<Part> addAll(LayerId layer, Predicate<String> scopes) {
            synchronized (Parts.this) {
                List<Part> all = new ArrayList<>();
                for (Counted counted : byLayer.getOrDefault(layer, Map.of()).values()) {
                    if (scopes.test(counted.scope)) {
                        all.add(take(counted));
                    }
                }
                return all;
            }
        }

        private Part take(Counted counted) {
            counted.holders += held.add(counted) ? 1 : 0;
            return counted.part;
        }

        @Override
        public void close() {
            letGo(held).forEach(Parts.this::delete);
        }
    }

    private final BlockStore blocks;
    private final Map<LayerId, Map<PartId, Counted>> byLayer = new HashMap<>();
    private final Set<Shelf> beingStored = new HashSet<>();
    private final Set<PartId> beingDeleted = new HashSet<>();

    /** Any of these may be all that is left of a running VM's pages. */
    private final Hold found = new Hold();

    public Parts(BlockStore blocks) {
        this.blocks = blocks;
        blocks.imageIds().forEach(imageId -> PartId.ofImage(imageId).ifPresent(this::addFound));
    }

    /** A save stores again the pages of a part without a scope. With a bucket it would have to fetch them all first. */
    private void addFound(PartId id) {
        String scope =
                blocks.bucket().flatMap(_ -> blocks.scopeOf(id.imageId())).orElse("");
        found.add(new Shelf(scope, id.layer()), id);
    }

    public Hold newHold() {
        return new Hold();
    }

    public Hold hold(Recipe recipe) {
        Hold hold = new Hold();
        recipe.parts().forEach(id -> hold.add(Shelf.of(recipe.scope(), id.layer()), id));
        return hold;
    }

    /** For parts whose images may have to be brought back. No deletion of one is still under way on return. */
    public synchronized Hold holdAfterDeletions(Recipe recipe) throws IOException {
        try {
            while (recipe.parts().stream().anyMatch(beingDeleted::contains)) {
                wait();
            }
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("interrupted while a stored layer was being deleted");
        }
        return hold(recipe);
    }

    /** Deletes the images that nothing holds: those of saves and deletions that a crash cut short. */
    public void finishRecovery() {
        found.close();
    }

    /** The parts that were there at start-up, until recovery ends. */
    public synchronized List<PartId> found() {
        return found.held.stream().map(counted -> counted.part.id()).toList();
    }

    private Counted counted(PartId id) {
        return byLayer.computeIfAbsent(id.layer(), _ -> new LinkedHashMap<>())
                .computeIfAbsent(id, _ -> new Counted(new Part(blocks, id)));
    }

    synchronized void awaitTurn(Shelf shelf) throws IOException {
        try {
            while (!beingStored.add(shelf)) {
                wait();
            }
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException(
                    "interrupted while another save stored " + shelf.layer().fileName());
        }
    }

    synchronized void endTurn(Shelf shelf) {
        beingStored.remove(shelf);
        notifyAll();
    }

    /** Returns the parts to delete. */
    private synchronized List<PartId> letGo(Set<Counted> held) {
        List<PartId> unheld = new ArrayList<>();
        for (Counted counted : held) {
            if (--counted.holders == 0) {
                byLayer.computeIfPresent(counted.part.id().layer(), (_, parts) -> {
                    parts.remove(counted.part.id());
                    return parts.isEmpty() ? null : parts;
                });
                unheld.add(counted.part.id());
            }
        }
        held.clear();
        beingDeleted.addAll(unheld);
        return unheld;
    }

    private void delete(PartId id) {
        try {
            blocks.deleteImage(id.imageId());
        } catch (IOException e) {
            LOG.warn("Cannot delete image {} until the next start: {}", id.imageId(), e.getMessage());
        } finally {
            endDeletion(id);
        }
    }

    private synchronized void endDeletion(PartId id) {
        beingDeleted.remove(id);
        notifyAll();
    }
}
