package dev.ramet.proto.phase;

import java.io.File;
import java.time.Duration;
import java.util.Locale;
import java.util.concurrent.locks.LockSupport;

/**
 * The points at which a test can hold api or hostd, to stage a crash there. They do nothing unless {@code
 * RAMET_PHASE_DIR} names a directory. A test arms a phase by making a file there with its name in lower case. The first
 * thread to reach the phase renames the file to {@code NAME.reached}, and waits until the test deletes that.
 */
public enum Phase {
    // In api.
    FORK_ADMITTED,
    FORK_RESERVED,
    FORK_CAPTURED,
    FORK_RESTORED,
    FORK_COMMITTED,
    SNAPSHOT_ADMITTED,
    SNAPSHOT_SAVED,
    SNAPSHOT_COMMITTED,
    PAUSE_SAVED,
    PAUSE_COMMITTED,
    RESUME_RESTORED,
    RESUME_COMMITTED,
    DESTROY_ADMITTED,
    DESTROY_REMOVED,
    CANDIDATE_STARTED,
    CANDIDATE_JUDGED,
    WINNER_SAVED,
    STEP_EXECUTED,
    STEP_SAVED,

    // In hostd.
    CAPTURE_PAUSED,
    CAPTURE_WRITTEN,
    CAPTURE_SEALED,
    RESTORE_RUNNING,
    RESTORE_JOURNALLED,
    SAVE_CAPTURED,
    SAVE_STORED,
    SAVE_RECORDED,
    DESTROY_KILLED,

    // In hostd, only as it pages.
    PRESSURE_RELIEVING,
    SPILL_CAPTURED,
    RESTORE_PREFETCHING;

    private static final String DIRECTORY = System.getenv().getOrDefault("RAMET_PHASE_DIR", "");
    private static final Duration LONGEST_HOLD = Duration.ofMinutes(1);
    private static final Duration POLL_INTERVAL = Duration.ofMillis(10);

    public void reach() {
        if (DIRECTORY.isEmpty()) {
            return;
        }
        File armed = new File(DIRECTORY, name().toLowerCase(Locale.ROOT));
        File reached = new File(armed + ".reached");
        if (!armed.renameTo(reached)) {
            return;
        }
        long startNanos = System.nanoTime();
        while (reached.exists() && System.nanoTime() - startNanos < LONGEST_HOLD.toNanos()) {
            LockSupport.parkNanos(POLL_INTERVAL.toNanos());
        }
    }
}
