package dev.ramet.pager.process;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.ramet.pager.layout.PageRun;
import dev.ramet.pager.layout.PageSet;
import dev.ramet.pager.linux.Descriptor;
import dev.ramet.pager.linux.Syscall;
import dev.ramet.pager.linux.SyscallException;
import java.io.EOFException;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Path;

/**
 * Finds the pages that a guest has written since they were mapped. A write to a private mapping makes the kernel copy
 * the page, so these are the anonymous pages, resident or swapped, and nothing has to track them.
 */
public final class DirtyPages {
    private static final long PAGEMAP_SCAN = 0xc0606610L;
    private static final long PAGE_IS_FILE = 1 << 2;
    private static final long PAGE_IS_PRESENT = 1 << 3;
    private static final long PAGE_IS_SWAPPED = 1 << 4;
    private static final long PAGE_IS_PFNZERO = 1 << 5;
    private static final long SCAN_ARGUMENT_BYTES = 12 * Long.BYTES;
    private static final int WALK_END_FIELD = 4;
    private static final int FIELDS_PER_RESULT = 3;
    private static final int RESULTS_PER_SCAN = 512;

    private static final long ENTRY_PRESENT_OR_SWAPPED = 3L << 62;
    private static final long ENTRY_FILE = 1L << 61;
    private static final int ENTRIES_PER_READ = 8192;

    private DirtyPages() {}

    public static PageSet of(VmmRam ram) throws IOException {
        try {
            return byScan(ram);
        } catch (SyscallException e) {
            if (e.errno() != SyscallException.ENOTTY) {
                throw e;
            }
            return byReading(ram);
        }
    }

    /** Linux 6.7 and later report the runs themselves, and skip unpopulated ranges. */
    static PageSet byScan(VmmRam ram) throws IOException {
        PageSet.Builder dirty = new PageSet.Builder();
        try (Descriptor pagemap = Descriptor.open(pagemapOf(ram), Descriptor.O_RDONLY);
                Arena arena = Arena.ofConfined()) {
            MemorySegment results = arena.allocate(JAVA_LONG, (long) RESULTS_PER_SCAN * FIELDS_PER_RESULT);
            for (RamRegion region : ram.regions()) {
                long start = region.address();
                while (start < region.endAddress()) {
                    MemorySegment argument = scanArgument(arena, start, region.endAddress(), results);
                    long found = Syscall.IOCTL.call(pagemap.number(), PAGEMAP_SCAN, argument.address());
                    for (long field = 0; field < found * FIELDS_PER_RESULT; field += FIELDS_PER_RESULT) {
                        dirty.add(
                                region.pageAt(results.getAtIndex(JAVA_LONG, field)),
                                region.pageAt(results.getAtIndex(JAVA_LONG, field + 1)));
                    }
                    start = argument.getAtIndex(JAVA_LONG, WALK_END_FIELD);
                }
            }
        }
        return dirty.build();
    }

    private static MemorySegment scanArgument(Arena arena, long start, long end, MemorySegment results) {
        long unwanted = PAGE_IS_FILE | PAGE_IS_PFNZERO;
        return arena.allocateFrom(
                JAVA_LONG,
                SCAN_ARGUMENT_BYTES,
                0, // flags
                start,
                end,
                0, // walk_end
                results.address(),
                RESULTS_PER_SCAN,
                0, // max_pages
                unwanted, // category_inverted
                unwanted, // category_mask
                PAGE_IS_PRESENT | PAGE_IS_SWAPPED, // category_anyof_mask
                0); // return_mask
    }

    /** Older kernels give one entry per page. A zero page that was only read counts too, which is harmless. */
    static PageSet byReading(VmmRam ram) throws IOException {
        PageSet.Builder dirty = new PageSet.Builder();
        ByteBuffer entries = ByteBuffer.allocate(ENTRIES_PER_READ * Long.BYTES).order(ByteOrder.nativeOrder());
        try (FileChannel pagemap = FileChannel.open(pagemapOf(ram))) {
            for (RamRegion region : ram.regions()) {
                long page = region.run().start();
                while (page < region.run().end()) {
                    entries.clear()
                            .limit((int) Math.min(ENTRIES_PER_READ, region.run().end() - page) * Long.BYTES);
                    if (pagemap.read(entries, region.addressOf(page) / PageRun.PAGE_BYTES * Long.BYTES) <= 0) {
                        throw new EOFException("process " + ram.pid() + " has ended");
                    }
                    for (entries.flip(); entries.hasRemaining(); page++) {
                        long entry = entries.getLong();
                        if ((entry & ENTRY_PRESENT_OR_SWAPPED) != 0 && (entry & ENTRY_FILE) == 0) {
                            dirty.add(page, page + 1);
                        }
                    }
                }
            }
        }
        return dirty.build();
    }

    private static Path pagemapOf(VmmRam ram) {
        return Path.of("/proc/" + ram.pid() + "/pagemap");
    }
}
