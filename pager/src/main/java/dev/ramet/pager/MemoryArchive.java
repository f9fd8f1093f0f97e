package dev.ramet.pager;

import dev.ramet.blockstore.BlockStore;
import dev.ramet.pager.layer.LayerStack;
import dev.ramet.pager.layer.LayerWriter;
import dev.ramet.pager.layout.ExtentBudget;
import dev.ramet.pager.layout.LayerId;
import dev.ramet.pager.layout.MemoryMap;
import dev.ramet.pager.layout.PageSet;
import java.io.IOException;
import java.nio.file.Path;

/** Keeps guest memory in the block store, where it outlasts the layers' tmpfs. */
public final class MemoryArchive {
    /** All descendants inherit these extents, so they get a small part of the budget. */
    private static final ExtentBudget BASE_LAYER_BUDGET = new ExtentBudget(256);

    private MemoryArchive() {}

    public static void save(LayerStack stack, BlockStore store, String imageId, String scope) throws IOException {
        try (var frozen = stack.freeze()) {
            store.importImage(imageId, scope, frozen);
        }
    }

    /** Makes a stack of one layer in a new directory. The map is the one that the saved stack had. */
    public static LayerStack load(BlockStore store, String imageId, MemoryMap map, Path directory) throws IOException {
        LayerStack stack = LayerStack.create(directory, map.whole().lengthBytes());
        PageSet pages = BASE_LAYER_BUDGET.widen(stack.map(), map.written());
        LayerId layer = LayerId.random();
        LayerWriter.copy(store.image(imageId), pages, stack.file(layer));
        stack.push(layer, pages);
        stack.markRemapped();
        return stack;
    }
}
