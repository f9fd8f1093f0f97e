package dev.ramet.pager.stored;

import dev.ramet.blockstore.BlockStore;
import dev.ramet.blockstore.BucketUnavailableException;
import dev.ramet.blockstore.DamagedDataException;
import dev.ramet.blockstore.ImageBatch;
import dev.ramet.pager.layer.FrozenStack;
import dev.ramet.pager.layer.LayerStack;
import dev.ramet.pager.layout.LayerId;
import dev.ramet.pager.layout.PageRun;
import dev.ramet.pager.layout.PageSet;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;

/** Moves layers' pages to the store. A page leaves memory only once its copy there has been read back. */
public final class Spilling {
    /** Memory comes free a slice at a time. */
    private static final long SLICE_PAGES = (64 << 20) / PageRun.PAGE_BYTES;

    /** The first may deduplicate against a chunk that only its own check finds to be corrupt. */
    private static final int MOST_STORES = 2;

    private final BlockStore blocks;
    private final Parts parts;
    private final Backing backing;

    public Spilling(BlockStore blocks, Parts parts, Backing backing) {
        this.blocks = blocks;
        this.parts = parts;
        this.backing = backing;
    }

    /** Returns the bytes freed. It begins with the largest layer, and stops once it has freed enough. */
    public long spill(LayerStack stack, String scope, Collection<LayerStack> spared, long wantedBytes)
            throws IOException {
        List<Map.Entry<LayerId, PageSet>> layers =
                new ArrayList<>(stack.residency().evictable(spared).entrySet());
        layers.sort(Comparator.comparingLong(layer -> -layer.getValue().pages()));
        long freedBytes = 0;
        for (Map.Entry<LayerId, PageSet> layer : layers) {
            for (PageSet slice : layer.getValue().slices(SLICE_PAGES, PageRun.CHUNK_PAGES)) {
                if (freedBytes >= wantedBytes) {
                    return freedBytes;
                }
                freedBytes += spill(stack, new Parts.Shelf(scope, layer.getKey()), slice);
            }
        }
        return freedBytes;
    }

    /** One at a time, since each pins what it reads. */
    private synchronized long spill(LayerStack stack, Parts.Shelf shelf, PageSet slice) throws IOException {
        try (Parts.Hold hold = parts.newHold()) {
            List<PartId> used = new ArrayList<>();
            PageSet pages;
            try (FrozenStack frozen = stack.freeze()) {
                pages = slice.intersect(frozen.readable(shelf.layer()));
                PageSet lacking = check(hold.addAll(shelf.layer()), pages, used);
                for (int stores = 0; !lacking.isEmpty(); stores++) {
                    if (stores == MOST_STORES) {
                        throw new DamagedDataException("the store does not give back the pages that it was given");
                    }
                    lacking = check(List.of(store(frozen, shelf, lacking, hold)), lacking, used);
                }
            }
            try {
                return stack.residency().evict(shelf.layer(), pages);
            } finally {
                backing.keep(used);
            }
        }
    }

    private Part store(FrozenStack stack, Parts.Shelf shelf, PageSet pages, Parts.Hold hold) throws IOException {
        Part part = hold.add(shelf, PartId.random(shelf.layer()));
        try (ImageBatch batch = blocks.newBatch(shelf.scope())) {
            part.addTo(batch, stack, pages);
            batch.commit();
        }
        return part;
    }

    /**
     * Returns the pages that none of the parts gives back, and notes the parts that gave any. One that needs the bucket
     * gives none, since every spill on the host would wait for it.
     */
    private static PageSet check(List<Part> candidates, PageSet pages, List<PartId> used) throws IOException {
        PageSet lacking = pages;
        for (Part part : candidates) {
            try {
                PageSet rest = part.isIntact() && !part.needsBucket() ? part.read(lacking, (_, _) -> {}) : lacking;
                if (rest.pages() < lacking.pages()) {
                    used.add(part.id());
                }
                lacking = rest;
            } catch (DamagedDataException | BucketUnavailableException _) {
                // Its pages are stored again.
            }
        }
        return lacking;
    }
}
