package dev.ramet.pager.remap;

import static dev.ramet.pager.remap.Registers.Name.ORIG_RAX;
import static dev.ramet.pager.remap.Registers.Name.R10;
import static dev.ramet.pager.remap.Registers.Name.RAX;
import static dev.ramet.pager.remap.Registers.Name.RDX;
import static dev.ramet.pager.remap.Registers.Name.RSI;

import dev.ramet.pager.layout.PageRun;
import dev.ramet.pager.linux.Syscall;
import dev.ramet.pager.process.RamRegion;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** Catches a VMM as it maps guest memory, for one that uses the memory before it can be asked to wait. */
public final class RamInterceptor {
    private static final long READ_WRITE = 0x3;
    private static final long MAP_NORESERVE = 0x4000;

    public interface Mapper {
        /** The remapper returns only once its plan has run, and the VMM stays stopped until this returns. */
        void map(List<RamRegion> regions, Remapper remapper) throws IOException;
    }

    private RamInterceptor() {}

    /**
     * Watches the main thread until it has mapped each region, in order, and then hands it to the mapper.
     *
     * @param trigger asks the VMM to start, without waiting for it; if that fails, it must kill the VMM
     */
    public static void intercept(long pid, List<PageRun> expected, Runnable trigger, Mapper mapper) throws IOException {
        Tracee.whileStopped(pid, tracee -> {
            trigger.run();
            List<RamRegion> regions = new ArrayList<>();
            for (PageRun run : expected) {
                regions.add(new RamRegion(run, awaitMapping(tracee, run.lengthBytes())));
            }
            mapper.map(regions, (_, plan) -> Stub.run(tracee, plan));
        });
    }

    /** The address and the other flags differ between releases, and between a boot and a restore. */
    private static long awaitMapping(Tracee tracee, long lengthBytes) throws IOException {
        while (true) {
            Registers call = tracee.runThroughSyscall();
            if (call.get(ORIG_RAX) == Syscall.MMAP.number()
                    && call.get(RSI) == lengthBytes
                    && call.get(RDX) == READ_WRITE
                    && (call.get(R10) & MAP_NORESERVE) != 0
                    && call.get(RAX) > 0) {
                return call.get(RAX);
            }
        }
    }
}
