package dev.ramet.blockstore;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;

/** A device in an array. Tests override it to fail or to block. */
public class MemoryDevice implements BlockDevice {
    private final byte[] content;

    public MemoryDevice(byte[] content) {
        this.content = content;
    }

    @Override
    public long sizeBytes() {
        return content.length;
    }

    @Override
    public void read(long offset, ByteBuffer target) throws IOException {
        target.put(content, (int) offset, target.remaining());
    }

    @Override
    public void write(long offset, ByteBuffer source) throws IOException {
        source.get(content, (int) offset, source.remaining());
    }

    @Override
    public void writeZeros(long offset, long length) throws IOException {
        Arrays.fill(content, (int) offset, (int) (offset + length), (byte) 0);
    }

    @Override
    public void flush() throws IOException {}
}
