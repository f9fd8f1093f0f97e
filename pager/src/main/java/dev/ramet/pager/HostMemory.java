package dev.ramet.pager;

import static java.util.stream.Collectors.groupingBy;

import dev.ramet.blockstore.BlockStore;
import dev.ramet.blockstore.ImageBatch;
import dev.ramet.pager.layer.FrozenStack;
import dev.ramet.pager.layer.LayerStack;
import dev.ramet.pager.layer.LayerWriter;
import dev.ramet.pager.layer.Residency;
import dev.ramet.pager.layer.Room;
import dev.ramet.pager.layer.Stacks;
import dev.ramet.pager.layout.ExtentBudget;
import dev.ramet.pager.layout.LayerId;
import dev.ramet.pager.layout.MemoryMap;
import dev.ramet.pager.layout.MemoryMapFormat;
import dev.ramet.pager.layout.PageSet;
import dev.ramet.pager.linux.Userfaultfd;
import dev.ramet.pager.stored.Backing;
import dev.ramet.pager.stored.PartId;
import dev.ramet.pager.stored.Parts;
import dev.ramet.pager.stored.Recipe;
import dev.ramet.pager.stored.RecipeFormat;
import dev.ramet.pager.stored.Saving;
import dev.ramet.pager.stored.Spilling;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * All guest memory on one host: the stacks on its tmpfs, and the layers in its block store. It is thread-safe, but
 * the calls that make and drop one directory must take turns.
 */
public final class HostMemory implements AutoCloseable {
    /** All descendants inherit these extents, so they get a small part of the budget. */
    private static final ExtentBudget TEMPLATE_BUDGET = new ExtentBudget(256);

    private final BlockStore blocks;
    private final Parts parts;
    private final Backing backing;
    private final Spilling spilling;
    private final Stacks stacks;
    private volatile boolean recovered;

    public HostMemory(BlockStore blocks) {
        this.blocks = blocks;
        this.parts = new Parts(blocks);
        this.backing = new Backing(parts, blocks.bucket().isPresent());
        this.spilling = new Spilling(blocks, parts, backing);
        this.stacks = new Stacks(backing);
    }

    /** Whether this host can have pages absent from a running VM's layers. */
    public static boolean servesFaults() {
        return Userfaultfd.own().isPresent();
    }

    /** Whether its block store has a bucket behind it. */
    public boolean hasBucket() {
        return backing.hasBucket();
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

    /** Takes up memory that another process saved. It reads no image, so only a load finds damage in those. */
    public SavedMemory retain(byte[] encoded) throws IOException {
        Recipe recipe = RecipeFormat.decode(encoded);
        return new SavedMemory(encoded.clone(), recipe, parts.holdAfterDeletions(recipe), 0);
    }

    /** Makes a stack in a new directory. It shares the pages that are resident, and reads the others from the store. */
    public LayerStack load(SavedMemory saved, Path directory, Room room) throws IOException {
        return load(saved, directory, room, Long.MAX_VALUE);
    }

    /**
     * As {@link #load(SavedMemory, Path, Room)}, but if more than so much is absent, it leaves the pages in the store
     * until they are touched. The stack then keeps them there, also after the saved memory is released.
     */
    public LayerStack load(SavedMemory saved, Path directory, Room room, long mostEagerBytes) throws IOException {
        Recipe recipe = RecipeFormat.decode(saved.encode());
        // Damage that is known is to fail the load, and not the VM.
        boolean canWait = servesFaults() && recipe.imageIds().stream().allMatch(blocks::isIntact);
        try (Parts.Hold _ = saved.holdAgain(parts, recipe)) {
            Stacks.Eagerness eagerness = absent -> {
                Map<LayerId, PageSet> eager = new HashMap<>(absent);
                long ownBytes = absent.entrySet().stream()
                        .filter(layer -> !layer.getKey().isTemplate())
                        .mapToLong(layer -> layer.getValue().lengthBytes())
                        .sum();
                if (canWait && ownBytes > mostEagerBytes) {
                    eager.keySet().removeIf(layer -> !layer.isTemplate());
                }
                Residency.claim(room, eager);
                return eager;
            };
            LayerStack stack = stacks.assemble(directory, recipe.map(), eagerness, backing);
            keepIfNeeded(recipe.parts());
            return stack;
        }
    }

    /**
     * Moves a stack's pages to the store until so much is freed, and returns how much was. It leaves the pages that the
     * spared stacks show, a template's, and those of a VMM whose faults cannot be served.
     */
    public long spill(LayerStack stack, String scope, Collection<LayerStack> spared, long wantedBytes)
            throws IOException {
        return recovered && servesFaults() ? spilling.spill(stack, scope, spared, wantedBytes) : 0;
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
        Stacks.Eagerness all = absent -> {
            Residency.claim(room, absent);
            return absent;
        };
        return stacks.assemble(
                directory, flat, all, (_, pages, sink) -> LayerWriter.copy(blocks.image(imageId), pages, sink));
    }

    /**
     * Allows pages to be punched and layer images to be deleted. By now every VMM must have its {@link GuestMemory} or
     * be dead, and all saved memory must be retained.
     */
    public void finishRecovery() {
        keepIfNeeded(parts.found());
        parts.finishRecovery();
        recovered = true;
    }

    /** Punches out of their layers the pages that nobody sees any more, and returns the bytes freed. */
    public long reclaim() throws IOException {
        return recovered ? stacks.reclaim() : 0;
    }

    /** Lets go of the parts that were kept for absent pages which are now present or unseen. Says if there were any. */
    public boolean releaseBacking() {
        return backing.release(stacks::neededFromStore);
    }

    /** Stops serving faults. Stacks and VMMs stay as they are, for the next process. */
    @Override
    public void close() {
        stacks.close();
    }

    private void keepIfNeeded(List<PartId> held) {
        held.stream().collect(groupingBy(PartId::layer)).forEach((layer, own) -> {
            if (!stacks.neededFromStore(layer).isEmpty()) {
                backing.keep(own);
            }
        });
    }
}
