package dev.ramet.pager.process;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.ramet.blockstore.BlockSource;
import dev.ramet.pager.layout.PageRun;
import dev.ramet.pager.linux.Syscall;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.List;

/** Guest memory as it is now, inside a VMM process. Reads need a direct buffer. */
public record VmmRam(long pid, List<RamRegion> regions) implements BlockSource {
    public VmmRam {
        regions = List.copyOf(regions);
    }

    @Override
    public long sizeBytes() {
        return regions.getLast().run().end() * PageRun.PAGE_BYTES;
    }

    @Override
    public void read(long offset, ByteBuffer target) throws IOException {
        long position = offset;
        for (RamRegion region : regions) {
            long within = position - region.run().offsetBytes();
            int length = (int) Math.clamp(region.run().lengthBytes() - within, 0L, target.remaining());
            if (length > 0) {
                readAt(region.address() + within, MemorySegment.ofBuffer(target).asSlice(0, length));
                target.position(target.position() + length);
                position += length;
            }
        }
        if (target.hasRemaining()) {
            throw new IOException("byte " + position + " lies beyond the guest's memory");
        }
    }

    private void readAt(long address, MemorySegment target) throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment local = arena.allocateFrom(JAVA_LONG, target.address(), target.byteSize());
            MemorySegment remote = arena.allocateFrom(JAVA_LONG, address, target.byteSize());
            long copied = Syscall.PROCESS_VM_READV.call(pid, local.address(), 1, remote.address(), 1, 0);
            if (copied != target.byteSize()) {
                throw new IOException("process %d has no memory at 0x%x".formatted(pid, address + copied));
            }
        }
    }
}
