package dev.ramet.blockstore.chunk;

import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the copies of a chunk. A map of objects would take several times the heap, so this is a table with linear
 * probing that points into the packs' own indexes. It is split into shards, so that growing one delays no read for long.
 */
final class CopyTable {
    private static final int SHARDS = 256;
    private static final int MIN_SLOTS = 16;

    /** Secret, so that a guest cannot choose content whose names crowd one part of the table. */
    private final long multiplier = new SecureRandom().nextLong() | 1;

    private final List<Shard> shards = Stream.generate(Shard::new).limit(SHARDS).toList();

    void add(Pack pack) {
        for (int number = 0; number < pack.index().size(); number++) {
            shardOf(pack.index().prefix(number)).add(pack, number);
        }
    }

    void remove(Pack pack) {
        for (int number = 0; number < pack.index().size(); number++) {
            shardOf(pack.index().prefix(number)).remove(pack, number);
        }
    }

    List<Copy> find(ChunkId id) {
        return shardOf(id.first()).find(id);
    }

    private Shard shardOf(long prefix) {
        return shards.get((int) ((prefix * multiplier) >>> (Long.SIZE - Byte.SIZE)));
    }

    private final class Shard {
        private @Nullable Pack[] packs = new Pack[MIN_SLOTS];
        private char[] numbers = new char[MIN_SLOTS];
        private int size;

        synchronized List<Copy> find(ChunkId id) {
            List<Copy> found = new ArrayList<>(1);
            int slot = home(id.first());
            for (Pack pack = packs[slot]; pack != null; pack = packs[slot]) {
                PackIndex index = pack.index();
                if (index.prefix(numbers[slot]) == id.first()
                        && index.entry(numbers[slot]).id().equals(id)) {
                    found.add(new Copy(pack, numbers[slot]));
                }
                slot = after(slot);
            }
            return found;
        }

        synchronized void add(Pack pack, int number) {
            size++;
            if (size > packs.length / 4 * 3) {
                grow();
            }
            place(pack, number);
        }

        synchronized void remove(Pack pack, int number) {
            int slot = home(pack.index().prefix(number));
            while (!pack.equals(packs[slot]) || numbers[slot] != number) {
                slot = after(slot);
            }
            packs[slot] = null;
            size--;
            // The gap would hide the entries that probed past it.
            slot = after(slot);
            for (Pack later = packs[slot]; later != null; later = packs[slot]) {
                packs[slot] = null;
                place(later, numbers[slot]);
                slot = after(slot);
            }
        }

        private void grow() {
            @Nullable Pack[] oldPacks = packs;
            char[] oldNumbers = numbers;
            packs = new Pack[2 * oldPacks.length];
            numbers = new char[packs.length];
            for (int slot = 0; slot < oldPacks.length; slot++) {
                Pack pack = oldPacks[slot];
                if (pack != null) {
                    place(pack, oldNumbers[slot]);
                }
            }
        }

        private void place(Pack pack, int number) {
            int slot = home(pack.index().prefix(number));
            while (packs[slot] != null) {
                slot = after(slot);
            }
            packs[slot] = pack;
            numbers[slot] = (char) number;
        }

        private int home(long prefix) {
            return (int) ((prefix * multiplier) >>> Integer.SIZE) & (packs.length - 1);
        }

        private int after(int slot) {
            return (slot + 1) & (packs.length - 1);
        }
    }
}
