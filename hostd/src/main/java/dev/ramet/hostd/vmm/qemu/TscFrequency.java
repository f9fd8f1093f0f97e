package dev.ramet.hostd.vmm.qemu;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.ramet.pager.layout.PageRun;
import dev.ramet.pager.linux.Syscall;
import java.io.IOException;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.time.Duration;
import java.util.HexFormat;
import java.util.concurrent.locks.LockSupport;

/**
 * Measures the host's time-stamp counter, which an emulated guest reads as its own. The guest's calibration can hang,
 * and /proc/cpuinfo gives the momentary clock speed, which is another thing.
 */
final class TscFrequency {
    /** rdtsc; shl rdx, 32; or rax, rdx; ret */
    private static final byte[] READ_COUNTER = HexFormat.of().parseHex("0f3148c1e2204809d0c3");

    private static final long READ_WRITE = 0x3;
    private static final long READ_EXECUTE = 0x5;
    private static final long PRIVATE_ANONYMOUS = 0x22;
    private static final int TRIES_PER_SAMPLE = 2000;
    private static final Duration SPAN = Duration.ofMillis(500);

    private record Sample(long ticks, long nanos, long uncertaintyNanos) {}

    private TscFrequency() {}

    static long measureKhz() throws IOException {
        MethodHandle counter = counter();
        Sample first = sample(counter);
        LockSupport.parkNanos(SPAN.toNanos());
        Sample last = sample(counter);
        return Math.round(1e6 * (double) (last.ticks() - first.ticks()) / (double) (last.nanos() - first.nanos()));
    }

    private static MethodHandle counter() throws IOException {
        long address = Syscall.MMAP.call(0, PageRun.PAGE_BYTES, READ_WRITE, PRIVATE_ANONYMOUS, -1, 0);
        MemorySegment code = MemorySegment.ofAddress(address).reinterpret(PageRun.PAGE_BYTES);
        code.copyFrom(MemorySegment.ofArray(READ_COUNTER));
        Syscall.MPROTECT.call(address, PageRun.PAGE_BYTES, READ_EXECUTE);
        return Linker.nativeLinker().downcallHandle(code, FunctionDescriptor.of(JAVA_LONG));
    }

    /** The reading that the scheduler disturbed least. */
    private static Sample sample(MethodHandle counter) {
        Sample best = new Sample(0, 0, Long.MAX_VALUE);
        for (int attempt = 0; attempt < TRIES_PER_SAMPLE; attempt++) {
            long before = System.nanoTime();
            long ticks = read(counter);
            long uncertainty = System.nanoTime() - before;
            if (uncertainty < best.uncertaintyNanos()) {
                best = new Sample(ticks, before + uncertainty / 2, uncertainty);
            }
        }
        return best;
    }

    private static long read(MethodHandle counter) {
        try {
            return (long) counter.invokeExact();
        } catch (Throwable impossible) {
            throw new LinkageError("cannot read the time-stamp counter", impossible);
        }
    }
}
