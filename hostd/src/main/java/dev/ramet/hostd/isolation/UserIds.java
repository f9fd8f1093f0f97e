package dev.ramet.hostd.isolation;

import java.io.IOException;
import java.util.BitSet;

/** Gives each VMM a user id of its own, from a range that neither accounts nor container managers use. */
public final class UserIds {
    private static final int UNUSED_RANGE_START = 0x7000_0000;
    private static final int IDS_PER_INSTANCE = 1 << 16;
    private static final int INSTANCE_RANGES = 2048;

    private final int first;
    private final BitSet taken = new BitSet();

    public UserIds(String instance) {
        this.first = UNUSED_RANGE_START + Math.floorMod(instance.hashCode(), INSTANCE_RANGES) * IDS_PER_INSTANCE;
    }

    public synchronized int take() throws IOException {
        int index = taken.nextClearBit(0);
        if (index >= IDS_PER_INSTANCE) {
            throw new IOException("all " + IDS_PER_INSTANCE + " user ids for VMs are taken");
        }
        taken.set(index);
        return first + index;
    }

    /** Marks the id of a VM that an earlier hostd started. */
    public synchronized void retake(int uid) {
        taken.set(uid - first);
    }

    public synchronized void giveBack(int uid) {
        taken.clear(uid - first);
    }
}
