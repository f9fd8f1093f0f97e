package dev.ramet.pager.layer;

import static dev.ramet.pager.layout.PageRun.PAGE_BYTES;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.ramet.pager.layout.PageRun;
import dev.ramet.pager.layout.PageSet;
import dev.ramet.pager.linux.Descriptor;
import dev.ramet.pager.linux.Syscall;
import dev.ramet.pager.linux.SyscallException;
import java.io.Closeable;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;

/** A layer's file, open so that pages can be given back to the host, and put in again. */
public final class LayerFile implements Closeable {
    private static final long PUNCH_HOLE_KEEP_SIZE = 0x2 | 0x1;
    private static final long READ_WRITE = 0x3;
    private static final long MAP_SHARED = 0x1;
    private static final long SEEK_DATA = 3;
    private static final long SEEK_HOLE = 4;
    private static final long STAT_WORDS = 18;
    private static final long ST_INO_WORD = 1;
    private static final long ST_SIZE_WORD = 6;
    private static final long ST_BLOCKS_WORD = 8;
    private static final long BLOCK_BYTES = 512;

    private final Descriptor descriptor;

    private LayerFile(Descriptor descriptor) {
        this.descriptor = descriptor;
    }

    public static LayerFile open(Path file) throws IOException {
        return new LayerFile(Descriptor.open(file, Descriptor.O_RDWR));
    }

    static LayerFile openToRead(Path file) throws IOException {
        return new LayerFile(Descriptor.open(file, Descriptor.O_RDONLY));
    }

    /**
     * Returns the bytes freed. A mapper that has not copied one of the pages finds a hole there afterwards. Copies
     * stay, which they would not if the file were truncated.
     */
    public long punch(PageSet pages) throws IOException {
        long beforeBytes = allocatedBytes();
        for (PageRun run : pages.runs()) {
            Syscall.FALLOCATE.call(number(), PUNCH_HOLE_KEEP_SIZE, run.offsetBytes(), run.lengthBytes());
        }
        return beforeBytes - allocatedBytes();
    }

    public long allocatedBytes() throws IOException {
        return status(ST_BLOCKS_WORD) * BLOCK_BYTES;
    }

    long number() {
        return descriptor.number();
    }

    long inode() throws IOException {
        return status(ST_INO_WORD);
    }

    /** A touch past a file's end is a SIGBUS, and no fault that could be served. */
    void growTo(long sizeBytes) throws IOException {
        if (status(ST_SIZE_WORD) < sizeBytes) {
            Syscall.FTRUNCATE.call(number(), sizeBytes);
        }
    }

    /** Returns the address. The caller unmaps it. */
    long mapShared(PageRun pages) throws IOException {
        return Syscall.MMAP.call(0, pages.lengthBytes(), READ_WRITE, MAP_SHARED, number(), pages.offsetBytes());
    }

    void write(long offsetBytes, MemorySegment bytes) throws IOException {
        for (long done = 0; done < bytes.byteSize(); ) {
            done += Syscall.PWRITE.call(number(), bytes.address() + done, bytes.byteSize() - done, offsetBytes + done);
        }
    }

    /** The pages that are no holes. */
    PageSet data() throws IOException {
        PageSet.Builder data = new PageSet.Builder();
        long end = 0;
        for (long start = nextData(0); start >= 0; start = nextData(end)) {
            end = Syscall.LSEEK.call(number(), start, SEEK_HOLE);
            data.add(start / PAGE_BYTES, end / PAGE_BYTES);
        }
        return data.build();
    }

    private long nextData(long offset) throws IOException {
        try {
            return Syscall.LSEEK.call(number(), offset, SEEK_DATA);
        } catch (SyscallException e) {
            if (e.errno() == SyscallException.ENXIO) {
                return -1;
            }
            throw e;
        }
    }

    private long status(long word) throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment status = arena.allocate(JAVA_LONG, STAT_WORDS);
            Syscall.FSTAT.call(number(), status.address());
            return status.getAtIndex(JAVA_LONG, word);
        }
    }

    @Override
    public void close() throws IOException {
        descriptor.close();
    }
}
