package dev.ramet.blockstore;

import java.io.IOException;
import java.nio.ByteBuffer;

/** A writable {@link BlockSource}. Offsets and lengths need no alignment. */
public interface BlockDevice extends BlockSource {
    /**
     * Writes the remaining bytes of {@code source}. Once this returns, they survive the death of the process.
     *
     * @throws StorageFullException if the host has no room; each 4 KiB block then holds its old or its new content
     */
    void write(long offset, ByteBuffer source) throws IOException;

    void writeZeros(long offset, long length) throws IOException;

    /** Makes every write that has returned survive a power loss. */
    void flush() throws IOException;
}
