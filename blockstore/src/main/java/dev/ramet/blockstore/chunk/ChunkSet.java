package dev.ramet.blockstore.chunk;

import java.security.SecureRandom;

/** Remembers chunks by the first 64 bits of their names, in a fifth of the heap that a set of objects would take. */
public final class ChunkSet {
    private static final int MIN_SLOTS = 1024;
    private static final long EMPTY = 0;

    /** Secret, so that a guest cannot choose content whose names crowd one part of the table. */
    private final long multiplier = new SecureRandom().nextLong() | 1;

    private long[] slots = new long[MIN_SLOTS];
    private int size;

    /** Returns whether it is new. */
    public boolean add(ChunkId id) {
        if (!place(id.first() == EMPTY ? 1 : id.first())) {
            return false;
        }
        size++;
        if (size > slots.length / 4 * 3) {
            grow();
        }
        return true;
    }

    private boolean place(long prefix) {
        int slot = (int) ((prefix * multiplier) >>> Integer.SIZE) & (slots.length - 1);
        while (slots[slot] != EMPTY && slots[slot] != prefix) {
            slot = (slot + 1) & (slots.length - 1);
        }
        boolean isNew = slots[slot] == EMPTY;
        slots[slot] = prefix;
        return isNew;
    }

    private void grow() {
        long[] old = slots;
        slots = new long[2 * old.length];
        for (long prefix : old) {
            if (prefix != EMPTY) {
                place(prefix);
            }
        }
    }
}
