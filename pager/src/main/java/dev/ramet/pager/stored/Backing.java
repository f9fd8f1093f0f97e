package dev.ramet.pager.stored;

import dev.ramet.blockstore.DamagedDataException;
import dev.ramet.pager.layer.PageSink;
import dev.ramet.pager.layer.PageStore;
import dev.ramet.pager.layout.LayerId;
import dev.ramet.pager.layout.PageSet;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/** Keeps the parts that hold a layer's absent pages, whatever becomes of the snapshots, and reads pages back from them. */
public final class Backing implements PageStore {
    private final Parts parts;
    private final Map<LayerId, Parts.Hold> holds = new HashMap<>();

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
    public synchronized void keep(List<PartId> ids) {
        ids.forEach(id -> holdOf(id.layer()).add(id));
    }

    /** After a restart, nothing says which parts those are. */
    public synchronized void keepAll(Predicate<LayerId> needsStore) {
        parts.layers().stream()
                .filter(needsStore)
                .forEach(layer -> holdOf(layer).addAll(layer));
    }

    /** Lets go of the parts of each layer whose seen pages are all present, and says if there were any. */
    public boolean release(Predicate<LayerId> needsStore) {
        List<Parts.Hold> unneeded = new ArrayList<>();
        synchronized (this) {
            holds.entrySet().removeIf(layer -> !needsStore.test(layer.getKey()) && unneeded.add(layer.getValue()));
        }
        unneeded.forEach(Parts.Hold::close);
        return !unneeded.isEmpty();
    }

    private Parts.Hold holdOf(LayerId layer) {
        return holds.computeIfAbsent(layer, _ -> parts.newHold());
    }
}
