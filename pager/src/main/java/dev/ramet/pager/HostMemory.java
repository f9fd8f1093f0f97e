package dev.ramet.pager;

import dev.ramet.blockstore.BlockStore;
import dev.ramet.blockstore.ImageBatch;
import dev.ramet.pager.layer.FrozenStack;
import dev.ramet.pager.layer.LayerStack;
import dev.ramet.pager.layer.LayerWriter;
import dev.ramet.pager.layer.Stacks;
import dev.ramet.pager.layout.ExtentBudget;
import dev.ramet.pager.layout.LayerId;
import dev.ramet.pager.layout.MemoryMap;
import dev.ramet.pager.layout.MemoryMapFormat;
import dev.ramet.pager.layout.PageSet;
import dev.ramet.pager.stored.Loading;
import dev.ramet.pager.stored.Parts;
import dev.ramet.pager.stored.Recipe;
import dev.ramet.pager.stored.RecipeFormat;
import dev.ramet.pager.stored.Saving;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;

/**
 * All guest memory on one host: the stacks on its tmpfs, and the layers in its block store. It is thread-safe, but
 * the calls that make and drop one directory must take turns.
 */
public final class HostMemory {
    /** All descendants inherit these extents, so they get a small part of the budget. */
    private static final ExtentBudget TEMPLATE_BUDGET = new ExtentBudget(256);

    private interface LayerLoader {
        void load(LayerId layer, PageSet pages, Path layerFile) throws IOException;
    }

    private final BlockStore blocks;
    private final Stacks stacks = new Stacks();
    private final Parts parts;
    private volatile boolean recovered;

    public HostMemory(BlockStore blocks) {
        this.blocks = blocks;
        this.parts = new Parts(blocks);
    }

    /** Makes the directory, for memory that is all zeros. */
    public LayerStack create(Path directory, long sizeBytes) throws IOException {
        return stacks.create(directory, sizeBytes);
    }

    /** Gives the same object until the directory is dropped. */
    public LayerStack open(Path directory) throws IOException {
        return stacks.open(directory);
    }

    /** Deletes a stack's map and links, open or not. Its VMM must be dead. Twice is fine. */
    public void drop(Path directory) throws IOException {
        stacks.drop(directory);
    }

    /**
     * Stores the pages that the scope does not have yet. The result is good once the batch has committed, and is to be
     * released if that fails. The stack may change or be dropped meanwhile.
     */
    public SavedMemory save(LayerStack stack, ImageBatch batch, String scope) throws IOException {
        Parts.Hold hold = parts.newHold();
        try (FrozenStack frozen = stack.freeze()) {
            Saving saving = new Saving(blocks, parts, frozen, scope, hold);
            Recipe recipe = saving.addTo(batch);
            return new SavedMemory(RecipeFormat.encode(recipe), recipe, hold, saving.committedBytes());
        } catch (IOException | RuntimeException e) {
            hold.close();
            throw e;
        }
    }

    /** Takes up memory that an earlier process saved. It reads no image, so only a load finds damage in those. */
    public SavedMemory retain(byte[] encoded) throws IOException {
        Recipe recipe = RecipeFormat.decode(encoded);
        return new SavedMemory(encoded.clone(), recipe, parts.hold(recipe), 0);
    }

    /** Makes a stack in a new directory. It shares the pages that are resident, and reads the others from the store. */
    public LayerStack load(SavedMemory saved, Path directory, Room room) throws IOException {
        Recipe recipe = RecipeFormat.decode(saved.encode());
        try (Parts.Hold _ = saved.holdAgain(parts, recipe)) {
            return assemble(
                    directory,
                    recipe.map(),
                    room,
                    (layer, pages, file) -> Loading.refill(parts, recipe.scope(), layer, pages, file));
        }
    }

    /** Stores a template's memory as one flat image, which the caller owns. It is durable on return. */
    public void saveTemplate(LayerStack stack, String imageId) throws IOException {
        try (FrozenStack frozen = stack.freeze()) {
            blocks.importImage(imageId, Parts.SYSTEM_SCOPE, frozen);
        }
    }

    /**
     * Makes a stack of one layer in a new directory. It is the same layer at every load.
     *
     * @param map the map of the stack that was saved, whose random layer ids tell one build from another
     */
    public LayerStack loadTemplate(String imageId, MemoryMap map, Path directory, Room room) throws IOException {
        MemoryMap zeros = MemoryMap.zeros(map.whole().lengthBytes());
        MemoryMap flat = zeros.with(
                LayerId.ofTemplate(MemoryMapFormat.encode(map)), TEMPLATE_BUDGET.widen(zeros, map.written()));
        return assemble(
                directory, flat, room, (_, pages, file) -> LayerWriter.copy(blocks.image(imageId), pages, file));
    }

    /**
     * Allows pages to be punched and layer images to be deleted. By now every VMM must have its {@link GuestMemory} or
     * be dead, and all saved memory must be retained.
     */
    public void finishRecovery() {
        parts.finishRecovery();
        recovered = true;
    }

    /** Punches out of their layers the pages that nobody sees any more, and returns the bytes freed. */
    public long reclaim() throws IOException {
        return recovered ? stacks.reclaim() : 0;
    }

    private LayerStack assemble(Path directory, MemoryMap map, Room room, LayerLoader loader) throws IOException {
        return stacks.assemble(directory, map, (stack, absent) -> {
            if (!absent.isEmpty()) {
                room.claim(
                        absent.values().stream().mapToLong(PageSet::lengthBytes).sum());
            }
            for (Map.Entry<LayerId, PageSet> layer : absent.entrySet()) {
                loader.load(layer.getKey(), layer.getValue(), stack.file(layer.getKey()));
            }
        });
    }
}
