package dev.ramet.pager.layer;

import static dev.ramet.pager.layout.PageRun.PAGE_BYTES;

import dev.ramet.pager.layout.PageRun;
import dev.ramet.pager.layout.PageSet;
import dev.ramet.pager.linux.Syscall;
import dev.ramet.pager.linux.SyscallException;
import dev.ramet.pager.linux.Userfaultfd;
import java.io.Closeable;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.Optional;

/**
 * Puts pages back in a layer's file while VMMs map it. A write to a hole can be cut short, and then shows zeros for a
 * moment, so each page is made whole by UFFDIO_COPY through a shared mapping. Where that is impossible, no VMM maps a
 * hole either.
 */
final class HoleFiller implements PageSink, Closeable {
    private final LayerFile file;
    private final PageRun span;
    private final long address;
    private final Optional<Userfaultfd> faults;

    /** For some pages, of which there is at least one. */
    HoleFiller(LayerFile file, PageSet pages) throws IOException {
        this.file = file;
        this.span = new PageRun(
                pages.runs().getFirst().start(), pages.runs().getLast().end());
        this.address = file.mapShared(span);
        this.faults = Userfaultfd.own().filter(this::register);
    }

    private boolean register(Userfaultfd own) {
        try {
            own.register(address, span.lengthBytes());
            return true;
        } catch (SyscallException notOnTmpfs) {
            return false;
        }
    }

    @Override
    public void write(long offsetBytes, ByteBuffer pages) throws IOException {
        MemorySegment source = MemorySegment.ofBuffer(pages);
        try {
            if (faults.isEmpty()) {
                file.write(offsetBytes, source);
                return;
            }
            for (long done = 0; done < source.byteSize(); ) {
                long copied =
                        faults.get().copy(address + offsetBytes - span.offsetBytes() + done, source.asSlice(done));
                if (copied == 0) {
                    // Left by a load that failed, or zeros from a VMM that touched a hole which it should not see.
                    file.write(offsetBytes + done, source.asSlice(done, PAGE_BYTES));
                }
                done += Math.max(copied, PAGE_BYTES);
            }
        } catch (SyscallException e) {
            boolean full = e.errno() == SyscallException.ENOMEM || e.errno() == SyscallException.ENOSPC;
            throw full ? new MemoryFullException(e) : e;
        }
    }

    @Override
    public void close() throws IOException {
        Syscall.MUNMAP.call(address, span.lengthBytes());
    }
}
