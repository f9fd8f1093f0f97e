package dev.ramet.pager.layer;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.ramet.pager.layout.PageRun;
import dev.ramet.pager.layout.PageSet;
import dev.ramet.pager.linux.Descriptor;
import dev.ramet.pager.linux.Syscall;
import java.io.Closeable;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;

/** A layer's file, open so that pages can be given back to the host. */
public final class LayerFile implements Closeable {
    private static final long PUNCH_HOLE_KEEP_SIZE = 0x2 | 0x1;
    private static final long STAT_WORDS = 18;
    private static final long ST_BLOCKS_WORD = 8;
    private static final long BLOCK_BYTES = 512;

    private final Descriptor descriptor;

    private LayerFile(Descriptor descriptor) {
        this.descriptor = descriptor;
    }

    public static LayerFile open(Path file) throws IOException {
        return new LayerFile(Descriptor.open(file, Descriptor.O_RDWR));
    }

    /**
     * Returns the bytes freed. A mapper that has not copied one of the pages reads zeros there afterwards. Copies stay,
     * which they would not if the file were truncated.
     */
    public long punch(PageSet pages) throws IOException {
        long beforeBytes = allocatedBytes();
        for (PageRun run : pages.runs()) {
            Syscall.FALLOCATE.call(descriptor.number(), PUNCH_HOLE_KEEP_SIZE, run.offsetBytes(), run.lengthBytes());
        }
        return beforeBytes - allocatedBytes();
    }

    public long allocatedBytes() throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment status = arena.allocate(JAVA_LONG, STAT_WORDS);
            Syscall.FSTAT.call(descriptor.number(), status.address());
            return status.getAtIndex(JAVA_LONG, ST_BLOCKS_WORD) * BLOCK_BYTES;
        }
    }

    @Override
    public void close() throws IOException {
        descriptor.close();
    }
}
