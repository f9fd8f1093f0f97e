package dev.ramet.pager.stored;

import dev.ramet.blockstore.BlockStore;
import dev.ramet.pager.layout.LayerId;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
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
        final Shelf shelf;
        final Part part;
        int holders;

        Counted(Shelf shelf, Part part) {
            this.shelf = shelf;
            this.part = part;
        }
    }

    /** Parts that are not deleted until this is closed. */
    public final class Hold implements AutoCloseable {
        private final List<Counted> held = new ArrayList<>();

        Part add(Shelf shelf, PartId id) {
            synchronized (Parts.this) {
                return take(shelves.computeIfAbsent(shelf, _ -> new LinkedHashMap<>())
                        .computeIfAbsent(id, _ -> new Counted(shelf, new Part(blocks, id))));
            }
        }

        /** Oldest first. Some may be damaged, or not committed. */
        List<Part> addAll(Shelf shelf) {
            synchronized (Parts.this) {
                List<Part> all = new ArrayList<>();
                shelves.getOrDefault(shelf, Map.of()).values().forEach(counted -> all.add(take(counted)));
                return all;
            }
        }

        private Part take(Counted counted) {
            counted.holders++;
            held.add(counted);
            return counted.part;
        }

        @Override
        public void close() {
            letGo(held).forEach(Parts.this::delete);
        }
    }

    private final BlockStore blocks;
    private final Map<Shelf, Map<PartId, Counted>> shelves = new HashMap<>();
    private final Set<Shelf> beingStored = new HashSet<>();
    private boolean recovered;

    public Parts(BlockStore blocks) {
        this.blocks = blocks;
    }

    public Hold newHold() {
        return new Hold();
    }

    public Hold hold(Recipe recipe) {
        Hold hold = new Hold();
        recipe.parts().forEach(id -> hold.add(Shelf.of(recipe.scope(), id.layer()), id));
        return hold;
    }

    /** Deletes the images that nothing holds: those of saves and deletions that a crash cut short. */
    public void finishRecovery() {
        Set<String> unheld = new HashSet<>(blocks.imageIds());
        unheld.removeIf(imageId -> !imageId.startsWith(PartId.IMAGE_PREFIX));
        synchronized (this) {
            recovered = true;
            shelves.values().forEach(shelf -> shelf.keySet().forEach(id -> unheld.remove(id.imageId())));
        }
        unheld.forEach(this::delete);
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

    /** Returns the images to delete. */
    private synchronized List<String> letGo(List<Counted> held) {
        List<String> unheld = new ArrayList<>();
        for (Counted counted : held) {
            if (--counted.holders == 0) {
                shelves.computeIfPresent(counted.shelf, (_, shelf) -> {
                    shelf.remove(counted.part.id());
                    return shelf.isEmpty() ? null : shelf;
                });
                unheld.add(counted.part.id().imageId());
            }
        }
        held.clear();
        return recovered ? unheld : List.of();
    }

    private void delete(String imageId) {
        try {
            blocks.deleteImage(imageId);
        } catch (IOException e) {
            LOG.warn("Cannot delete image {} until the next start: {}", imageId, e.getMessage());
        }
    }
}
