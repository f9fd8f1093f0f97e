package dev.ramet.pager.layout;

/** The guest pages from {@code start} up to, but not including, {@code end}. */
public record PageRun(long start, long end) {
    public static final int PAGE_BYTES = 4096;

    /** The block store keeps so many pages as one chunk, and decodes all of them for a read of any. */
    public static final int CHUNK_PAGES = 16;

    public PageRun {
        if (start < 0 || end <= start) {
            throw new IllegalArgumentException("not a run of pages: " + start + ".." + end);
        }
    }

    public long pages() {
        return end - start;
    }

    public long offsetBytes() {
        return start * PAGE_BYTES;
    }

    public long lengthBytes() {
        return pages() * PAGE_BYTES;
    }
}
