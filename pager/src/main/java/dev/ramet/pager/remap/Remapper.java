package dev.ramet.pager.remap;

import static java.nio.file.StandardOpenOption.CREATE_NEW;

import dev.ramet.pager.linux.Patience;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;

/** Has a VMM carry out a mapping plan. Nothing in the VMM may touch guest memory meanwhile. */
public final class Remapper {
    private static final String PLAN_FILE = "plan";
    private static final Duration LIMIT = Duration.ofMinutes(1);

    private Remapper() {}

    /** The plan goes through a directory that only this VMM can reach, given by its name on each side. */
    public static void run(long pid, MappingPlan plan, Path directory, Path directoryInVmm) throws IOException {
        byte[] bytes = plan.encode();
        Path file = directory.resolve(PLAN_FILE);
        Files.deleteIfExists(file);
        try {
            Files.write(file, bytes, CREATE_NEW);
            Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rw-rw-rw-"));
            Tracee.whileStopped(pid, tracee -> Stub.launch(tracee, directoryInVmm.resolve(PLAN_FILE), bytes.length));
            awaitOutcome(pid, plan, file);
        } finally {
            Files.deleteIfExists(file);
        }
    }

    private static void awaitOutcome(long pid, MappingPlan plan, Path file) throws IOException {
        ByteBuffer outcome = ByteBuffer.allocate(MappingPlan.OUTCOME_BYTES).order(ByteOrder.nativeOrder());
        Patience patience = new Patience("process " + pid + " to map its memory", LIMIT);
        try (FileChannel channel = FileChannel.open(file)) {
            while (channel.read(outcome.clear(), 0) < outcome.capacity() || outcome.getLong(0) == 0) {
                // The link is gone from a zombie too.
                if (!Files.exists(Path.of("/proc/" + pid + "/exe"))) {
                    throw new IOException("process " + pid + " ended while it mapped its memory");
                }
                patience.pause();
            }
            // The first read may have caught the stub halfway through its two stores.
            channel.read(outcome.clear(), 0);
        }
        plan.check(outcome.getLong(0), outcome.getLong(Long.BYTES));
    }
}
