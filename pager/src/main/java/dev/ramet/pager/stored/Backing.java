package dev.ramet.pager.stored;

import dev.ramet.blockstore.BucketUnavailableException;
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
    private final boolean hasBucket;
    private final Map<PartId, Kept> kept = new HashMap<>();

    public Backing(Parts parts, boolean hasBucket) {
        this.parts = parts;
        this.hasBucket = hasBucket;
    }

    @Override
    public boolean hasBucket() {
        return hasBucket;
    }

    /** Any part of the layer will do, so one that a later save stored again stands in for a damaged one. */
    @Override
    public void read(LayerId layer, PageSet pages, PageSink sink) throws IOException {
        PageSet lacking = pages;
        List<IOException> failures = new ArrayList<>();
        try (Parts.Hold hold = parts.newHold()) {
            for (Part part : localFirst(hold.addAll(layer))) {
                try {
                    lacking = lacking.isEmpty() ? lacking : part.read(lacking, sink);
                } catch (DamagedDataException e) {
                    failures.addLast(e);
                } catch (BucketUnavailableException e) {
                    // It is damage only if no part may yet prove good.
                    failures.addFirst(e);
                }
            }
        }
        if (!lacking.isEmpty()) {
            throw failures.isEmpty()
                    ? new DamagedDataException(
                            "the store lacks %d pages of %s".formatted(lacking.pages(), layer.fileName()))
                    : failures.getFirst();
        }
    }

    private static List<Part> localFirst(List<Part> all) {
        List<Part> local = new ArrayList<>();
        List<Part> remote = new ArrayList<>();
        all.forEach(part -> (part.needsBucket() ? remote : local).add(part));
        local.addAll(remote);
        return local;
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

    /** Runs under the monitor that every spill and lazy load needs, so it must not wait for the bucket. */
    private static boolean mayHoldAny(Part part, PageSet pages) {
        try {
            return !pages.isEmpty()
                    && part.layoutAtHand()
                            .map(layout -> !layout.pages().intersect(pages).isEmpty())
                            .orElse(true);
        } catch (IOException unreadable) {
            return true;
        }
    }
}
