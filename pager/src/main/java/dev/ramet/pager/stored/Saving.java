package dev.ramet.pager.stored;

import dev.ramet.blockstore.BlockStore;
import dev.ramet.blockstore.DamagedDataException;
import dev.ramet.blockstore.ImageBatch;
import dev.ramet.pager.layer.FrozenStack;
import dev.ramet.pager.layout.LayerId;
import dev.ramet.pager.layout.PageSet;
import dev.ramet.pager.stored.Parts.Shelf;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;

/** One save of a stack. For each layer it picks stored parts that serve, and adds one for the pages that they lack. */
public final class Saving {
    private static final int MAX_SMALL_PARTS_PER_LAYER = 4;

    /** A part is kept on disk for the sake of a quarter of its pages, or more. */
    private static final int MAX_HIDDEN_PER_VISIBLE = 3;

    /** So much may be hidden in any part. Otherwise each small step would store the rest of the last one again. */
    private static final long HIDDEN_ALLOWANCE_BYTES = 8 << 20;

    /** From this size on a part is worth its own commit, which lets saves that run at once share it. */
    private static final long LARGE_PART_BYTES = 32 << 20;

    private record Choice(List<Part> parts, PageSet lacking) {}

    private final BlockStore blocks;
    private final Parts parts;
    private final FrozenStack stack;
    private final String scope;
    private final Parts.Hold hold;
    private final List<PartId> used = new ArrayList<>();
    private long committedBytes;

    /** The hold gets every part that the save uses. */
    public Saving(BlockStore blocks, Parts parts, FrozenStack stack, String scope, Parts.Hold hold) {
        this.blocks = blocks;
        this.parts = parts;
        this.stack = stack;
        this.scope = scope;
        this.hold = hold;
    }

    public Recipe addTo(ImageBatch batch) throws IOException {
        for (Map.Entry<LayerId, PageSet> layer : stack.visible().entrySet()) {
            Shelf shelf = Shelf.of(scope, layer.getKey());
            if (!tryInBatch(shelf, layer.getValue(), batch)) {
                storeAlone(shelf, layer.getValue());
            }
        }
        return new Recipe(scope, stack.map(), used);
    }

    /** What this save has added to its scope outside the caller's batch. */
    public long committedBytes() {
        return committedBytes;
    }

    private boolean tryInBatch(Shelf shelf, PageSet visible, ImageBatch batch) throws IOException {
        try (Parts.Hold candidates = parts.newHold()) {
            Choice choice = choose(shelf, candidates.addAll(shelf), visible);
            PageSet lacking = choice.lacking();
            if (!lacking.isEmpty() && (shelf.layer().isTemplate() || lacking.lengthBytes() >= LARGE_PART_BYTES)) {
                return false;
            }
            choice.parts().forEach(part -> use(shelf, part.id()));
            if (!lacking.isEmpty()) {
                add(shelf, lacking, batch);
            }
            return true;
        }
    }

    private void storeAlone(Shelf shelf, PageSet visible) throws IOException {
        parts.awaitTurn(shelf);
        try (Parts.Hold candidates = parts.newHold()) {
            Choice choice = choose(shelf, candidates.addAll(shelf), visible);
            choice.parts().forEach(part -> use(shelf, part.id()));
            if (choice.lacking().isEmpty()) {
                return;
            }
            // Of a template this takes the hidden pages too, so that one part serves all of its sandboxes.
            PageSet pages = stack.readable(shelf.layer()).minus(visible).plus(choice.lacking());
            try (ImageBatch own = blocks.newBatch(shelf.scope())) {
                add(shelf, pages, own);
                long addedBytes = own.commit();
                committedBytes += shelf.scope().equals(scope) ? addedBytes : 0;
            }
        } finally {
            parts.endTurn(shelf);
        }
    }

    private static Choice choose(Shelf shelf, List<Part> candidates, PageSet visible) throws IOException {
        List<Part> chosen = new ArrayList<>();
        PageSet lacking = visible;
        int smallParts = 0;
        for (Map.Entry<Part, PageSet> candidate : largestFirst(candidates)) {
            PageSet rest = lacking.minus(candidate.getValue());
            long servedBytes = lacking.lengthBytes() - rest.lengthBytes();
            long hiddenBytes = candidate.getValue().lengthBytes() - servedBytes;
            boolean worthKeeping = shelf.layer().isTemplate()
                    || hiddenBytes <= Math.max(HIDDEN_ALLOWANCE_BYTES, MAX_HIDDEN_PER_VISIBLE * servedBytes);
            boolean large = servedBytes >= LARGE_PART_BYTES;
            // The last place is for a part that completes the layer, so that the next save comes to the same choice.
            boolean hasPlace = large || rest.isEmpty() || smallParts < MAX_SMALL_PARTS_PER_LAYER - 1;
            if (servedBytes > 0 && worthKeeping && hasPlace) {
                smallParts += large ? 0 : 1;
                chosen.add(candidate.getKey());
                lacking = rest;
            }
        }
        return new Choice(chosen, lacking);
    }

    /** Leaves out the damaged parts, and those of a save that has not committed and may yet fail. */
    private static List<Map.Entry<Part, PageSet>> largestFirst(List<Part> candidates) throws IOException {
        List<Map.Entry<Part, PageSet>> usable = new ArrayList<>();
        for (Part part : candidates) {
            try {
                if (part.isIntact()) {
                    usable.add(Map.entry(part, part.layout().pages()));
                }
            } catch (DamagedDataException _) {
                // Its pages are stored again.
            }
        }
        usable.sort(Comparator.comparingLong(entry -> -entry.getValue().pages()));
        return usable;
    }

    private void add(Shelf shelf, PageSet pages, ImageBatch batch) throws IOException {
        use(shelf, PartId.random(shelf.layer())).addTo(batch, stack, pages);
    }

    private Part use(Shelf shelf, PartId id) {
        used.add(id);
        return hold.add(shelf, id);
    }
}
