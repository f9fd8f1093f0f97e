package dev.ramet.blockstore.overlay;

import java.util.Arrays;
import java.util.function.UnaryOperator;

/**
 * The origin of every block, flattened over a whole chain, so a lookup costs the same at any depth.
 *
 * <p>It is a radix tree whose nodes belong to the overlay that was on top when they were made. An overlay changes its
 * own nodes in place and copies the others. Once it takes no more writes, its map is immutable and free to share.
 */
record BlockMap(Slot root) {
    private static final int FANOUT_BITS = 5;
    private static final int FANOUT = 1 << FANOUT_BITS;
    private static final int ROOT_BITS = 6 * FANOUT_BITS;

    static final int MAX_BLOCKS = 1 << ROOT_BITS;
    static final BlockMap UNWRITTEN = new BlockMap(Origin.Base.CHUNKS);

    /** An {@link Origin} stands for a subtree in which every block has that origin. */
    sealed interface Slot permits Node, Origin {}

    /** Blocks with one origin, up to but excluding {@code end}. */
    record Run(Origin origin, int end) {}

    static final class Node implements Slot {
        private final Overlay owner;
        private final Slot[] slots;

        private Node(Overlay owner, Slot[] slots) {
            this.owner = owner;
            this.slots = slots;
        }
    }

    /** The longest run that starts at {@code first} and ends at or before {@code limit}. */
    Run runAt(int first, int limit) {
        Run run = subtreeAt(first);
        while (run.end() < limit) {
            Run next = subtreeAt(run.end());
            if (!next.origin().equals(run.origin())) {
                return run;
            }
            run = next;
        }
        return new Run(run.origin(), limit);
    }

    /** Changes the nodes that belong to {@code top}, so an earlier map of the same overlay must not be used again. */
    BlockMap assign(int first, int end, Origin origin, Overlay top) {
        return first == end ? this : new BlockMap(new Assignment(first, end, origin, top).apply(root, 0, ROOT_BITS));
    }

    /** Shares the nodes that do not change, so a writer must go on with only one of the two maps. */
    BlockMap replace(UnaryOperator<Origin> replacement) {
        return new BlockMap(replace(root, replacement));
    }

    private static Slot replace(Slot slot, UnaryOperator<Origin> replacement) {
        if (!(slot instanceof Node node)) {
            return replacement.apply((Origin) slot);
        }
        Slot[] slots = new Slot[FANOUT];
        boolean uniform = true;
        for (int i = 0; i < FANOUT; i++) {
            slots[i] = replace(node.slots[i], replacement);
            uniform &= slots[i] instanceof Origin && slots[i].equals(slots[0]);
        }
        if (uniform) {
            return slots[0];
        }
        return Arrays.equals(slots, node.slots) ? node : new Node(node.owner, slots);
    }

    private Run subtreeAt(int block) {
        Slot slot = root;
        int bits = ROOT_BITS;
        while (slot instanceof Node node) {
            bits -= FANOUT_BITS;
            slot = node.slots[(block >> bits) % FANOUT];
        }
        return new Run((Origin) slot, ((block >> bits) + 1) << bits);
    }

    private record Assignment(int first, int end, Origin origin, Overlay top) {
        Slot apply(Slot slot, int start, int bits) {
            if (slot.equals(origin) || (first <= start && start + (1 << bits) <= end)) {
                return origin;
            }
            Node node = owned(slot);
            int childBits = bits - FANOUT_BITS;
            int last = Math.min(FANOUT - 1, (end - 1 - start) >> childBits);
            for (int i = Math.max(0, first - start) >> childBits; i <= last; i++) {
                node.slots[i] = apply(node.slots[i], start + (i << childBits), childBits);
            }
            for (Slot child : node.slots) {
                if (!child.equals(origin)) {
                    return node;
                }
            }
            return origin;
        }

        private Node owned(Slot slot) {
            if (slot instanceof Node node) {
                return node.owner.equals(top) ? node : new Node(top, node.slots.clone());
            }
            Slot[] slots = new Slot[FANOUT];
            Arrays.fill(slots, slot);
            return new Node(top, slots);
        }
    }
}
