package dev.ramet.blockstore.file;

import java.nio.ByteBuffer;
import java.util.Arrays;

/** Finds and makes runs of zero bytes at memory speed. */
public final class Zeros {
    /** Small enough to stay in the first-level cache. */
    private static final byte[] PATTERN = new byte[16 * 1024];

    private Zeros() {}

    /** The length is at most 16 KiB. */
    public static boolean isAll(byte[] bytes, int from, int length) {
        return Arrays.equals(bytes, from, from + length, PATTERN, 0, length);
    }

    public static void fill(ByteBuffer target) {
        while (target.hasRemaining()) {
            target.put(PATTERN, 0, Math.min(PATTERN.length, target.remaining()));
        }
    }
}
