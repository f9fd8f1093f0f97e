package dev.ramet.blockstore;

/** The bytes from {@code offset} up to but excluding {@link #end()}. */
public record ByteRange(long offset, long length) {
    public ByteRange {
        if (offset < 0 || length < 0 || offset + length < 0) {
            throw new IllegalArgumentException("there is no range of " + length + " bytes at offset " + offset);
        }
    }

    public long end() {
        return offset + length;
    }
}
