package dev.ramet.bench;

import java.util.Random;

/** The two kinds of content that the store treats differently. */
public enum Filling {
    /** Words from a small vocabulary, which LZ4 shrinks to about half in many short matches, as it does programs. */
    COMPRESSIBLE,

    /** Stored raw. */
    RANDOM;

    private static final int WORDS = 512;
    private static final int MIN_WORD_BYTES = 4;
    private static final int MAX_WORD_BYTES = 16;

    public byte[] bytes(long seed, int length) {
        Random random = new Random(seed);
        byte[] bytes = new byte[length];
        if (this == RANDOM) {
            random.nextBytes(bytes);
            return bytes;
        }
        byte[] vocabulary = RANDOM.bytes(~seed, WORDS * MAX_WORD_BYTES);
        int filled = 0;
        while (filled < length) {
            int word = random.nextInt(WORDS);
            int wordBytes = Math.min(MIN_WORD_BYTES + word % (MAX_WORD_BYTES - MIN_WORD_BYTES), length - filled);
            System.arraycopy(vocabulary, word * MAX_WORD_BYTES, bytes, filled, wordBytes);
            filled += wordBytes;
        }
        return bytes;
    }
}
