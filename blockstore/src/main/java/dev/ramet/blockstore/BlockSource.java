package dev.ramet.blockstore;

import java.io.IOException;
import java.nio.ByteBuffer;

/** A fixed number of bytes that can be read at any offset, from any thread. */
public interface BlockSource {
    long sizeBytes();

    /**
     * Fills the remaining bytes of {@code target}, and leaves its position at its limit.
     *
     * @throws IndexOutOfBoundsException if the range is not within {@link #sizeBytes()}
     */
    void read(long offset, ByteBuffer target) throws IOException;
}
