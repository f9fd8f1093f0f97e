package dev.ramet.pager.stored;

import dev.ramet.blockstore.DamagedDataException;
import dev.ramet.pager.layer.PageSink;
import dev.ramet.pager.layer.PageStore;
import dev.ramet.pager.layout.LayerId;
import dev.ramet.pager.layout.PageSet;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** Keeps the parts that hold a layer's absent pages, whatever becomes of the snapshots, and reads pages back from them. */
public final class Backing implements PageStore {
    private record Kept(Part part, Parts.Hold hold) {}

    private final Parts parts;
    private final Map<PartId, Kept> kept = new HashMap<>();

    public Backing(Parts parts) {
        this.parts = parts;
    }

    /** Any part of the layer will do, so one that a later save stored again stands in for a damaged one. */
    @Override
    public void read(LayerId layer, PageSet pages, PageSink sink) throws IOException {
        PageSet lacking = pages;
        List<DamagedDataException> damage = new ArrayList<>();
        try (Parts.Hold hold = parts.newHold()) {
            for (Part part : hold.addAll(layer)) {
                try {
                    lacking = lacking.isEmpty() ? lacking : part.read(lacking, sink);
                } catch (DamagedDataException e) {
                    damage.add(e);
                }
            }
        }
        if (!lacking.isEmpty()) {
            throw damage.isEmpty()
                    ? new DamagedDataException(
                            "the store lacks %d pages of %s".formatted(lacking.pages(), layer.fileName()))
                    : damage.getFirst();
        }
    }

    /** The caller holds these parts, and calls this only once their pages are absent and seen. */
    public synchronized void keep(Collection<PartId> ids) {
        for (PartId id : ids) {
            kept.computeIfAbsent(id, _ -> {
                Parts.Hold hold = parts.newHold();
                return new Kept(hold.add(id), hold);
            });
        }
    }

    /** Lets go of the parts that hold no needed page, and says if there were any. */
    public boolean release(Function<LayerId, PageSet> needed) {
        List<Kept> unneeded = new ArrayList<>();
        synchronized (this) {
            Map<LayerId, PageSet> known = new HashMap<>();
            for (Kept each : kept.values()) {
                if (!mayHoldAny(
                        each.part(), known.computeIfAbsent(each.part().id().layer(), needed))) {
                    unneeded.add(each);
                }
            }
            unneeded.forEach(each -> kept.remove(each.part().id()));
        }
        unneeded.forEach(each -> each.hold().close());
        return !unneeded.isEmpty();
    }

    private static boolean mayHoldAny(Part part, PageSet pages) {
        try {
            return !pages.isEmpty() && !part.layout().pages().intersect(pages).isEmpty();
        } catch (IOException unreadable) {
            return true;
        }
    }
}
