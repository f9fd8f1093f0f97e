package dev.ramet.pager;

import java.io.IOException;

/** A layer would not fit in the memory that is left. */
public final class NoRoomException extends IOException {
    private static final long MIB = 1 << 20;

    NoRoomException(long neededBytes, long roomBytes) {
        super("the pages written since the last fork need %d MiB of host memory, and %d MiB are free"
                .formatted(Math.ceilDiv(neededBytes, MIB), Math.max(0, roomBytes) / MIB));
    }
}
