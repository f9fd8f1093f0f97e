package dev.ramet.pager.remap;

import static java.nio.file.StandardOpenOption.CREATE_NEW;

import dev.ramet.pager.linux.Patience;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;

/** A plan on its way to a VMM and back, in a directory that no other VMM can reach, named as each side sees it. */
public record PlanFile(Path path, Path pathInVmm) implements Closeable {
    private static final String NAME = "plan";
    private static final Duration LIMIT = Duration.ofMinutes(1);

    public static PlanFile in(Path directory, Path directoryInVmm) {
        return new PlanFile(directory.resolve(NAME), directoryInVmm.resolve(NAME));
    }

    public void write(MappingPlan plan) throws IOException {
        Files.deleteIfExists(path);
        Files.write(path, plan.encode(), CREATE_NEW);
        Files.setPosixFilePermissions(path, PosixFilePermissions.fromString("rw-rw-rw-"));
    }

    /** Waits for the stub to finish, and throws if a step failed. */
    public void awaitOutcome(long pid, MappingPlan plan) throws IOException {
        Patience patience = patience();
        while (!hasOutcome()) {
            // The link is gone from a zombie too.
            if (!Files.exists(Path.of("/proc/" + pid + "/exe"))) {
                throw new IOException("process " + pid + " ended while it mapped its memory");
            }
            patience.pause();
        }
        // Read again: the first read may have caught the stub between its two stores.
        ByteBuffer outcome = readOutcome();
        plan.check(outcome.getLong(0), outcome.getLong(Long.BYTES));
    }

    boolean hasOutcome() throws IOException {
        return readOutcome().getLong(0) != 0;
    }

    static Patience patience() {
        return new Patience("the VMM to map its memory", LIMIT);
    }

    private ByteBuffer readOutcome() throws IOException {
        ByteBuffer outcome = ByteBuffer.allocate(MappingPlan.OUTCOME_BYTES).order(ByteOrder.nativeOrder());
        try (FileChannel channel = FileChannel.open(path)) {
            channel.read(outcome, 0);
        }
        return outcome;
    }

    @Override
    public void close() throws IOException {
        Files.deleteIfExists(path);
    }
}
