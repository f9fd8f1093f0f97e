package dev.ramet.activities.artifact;

import dev.ramet.activities.guest.GuestProcesses;
import dev.ramet.proto.guest.Exit;
import java.util.List;

/** A finished command, as an evaluation or a run records it. {@code duration} is in seconds. */
public record CommandResult(
        int exitCode,
        Blob stdout,
        Blob stderr,
        boolean timedOut,
        boolean outOfMemory,
        boolean truncated,
        double duration) {

    /** Whoever records the result must {@link Artifacts#refer} to its {@link #blobs}. */
    public static CommandResult store(Artifacts artifacts, String tenantId, GuestProcesses.Finished finished) {
        Exit exit = finished.exit();
        return new CommandResult(
                exit.getExitCode(),
                artifacts.store(tenantId, finished.stdout().newInput()),
                artifacts.store(tenantId, finished.stderr().newInput()),
                exit.getTimedOut(),
                exit.getOutOfMemory(),
                finished.truncated(),
                (double) exit.getDurationMicros() / 1e6);
    }

    public List<Blob> blobs() {
        return List.of(stdout, stderr);
    }
}
