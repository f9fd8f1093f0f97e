package dev.ramet.server.supervision;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;

/** Names one process for all time. A pid alone is given out again, soonest after a reboot. */
record ProcessIdentity(String bootId, long pid, long startTicks) {
    private static final String FORMAT_VERSION = "1";
    private static final Duration KILL_PATIENCE = Duration.ofSeconds(30);
    private static final Duration POLL_INTERVAL = Duration.ofMillis(20);

    // Fields of /proc/PID/stat, counted from after the command name, which may hold spaces.
    private static final int STATE = 0;
    private static final int SESSION = 3;
    private static final int THREAD_COUNT = 17;
    private static final int START_TICKS = 19;

    /** Empty if no such process runs. */
    static Optional<ProcessIdentity> of(long pid) throws IOException {
        String bootId =
                Files.readString(Path.of("/proc/sys/kernel/random/boot_id")).strip();
        return stat(pid)
                // A process shows as a zombie once its first thread ends, while others may still hold its ports.
                .filter(fields -> !(fields[STATE].equals("Z") && fields[THREAD_COUNT].equals("1")))
                .map(fields -> new ProcessIdentity(bootId, pid, Long.parseLong(fields[START_TICKS])));
    }

    static boolean leadsSession(long pid) {
        return stat(pid)
                .filter(fields -> Long.parseLong(fields[SESSION]) == pid)
                .isPresent();
    }

    private static Optional<String[]> stat(long pid) {
        try {
            String stat = Files.readString(Path.of("/proc/" + pid + "/stat"), StandardCharsets.ISO_8859_1);
            return Optional.of(stat.substring(stat.lastIndexOf(')') + 2).split(" ", -1));
        } catch (IOException gone) {
            return Optional.empty();
        }
    }

    /** Empty for text that {@link #format} did not write, such as a file torn by a power cut. */
    static Optional<ProcessIdentity> parse(String text) {
        if (!text.matches(FORMAT_VERSION + " \\S+ \\d{1,18} \\d{1,18}")) {
            return Optional.empty();
        }
        String[] fields = text.split(" ", -1);
        return Optional.of(new ProcessIdentity(fields[1], Long.parseLong(fields[2]), Long.parseLong(fields[3])));
    }

    String format() {
        return FORMAT_VERSION + " " + bootId + " " + pid + " " + startTicks;
    }

    boolean isRunning() throws IOException {
        return of(pid).equals(Optional.of(this));
    }

    /** Sends SIGTERM, then SIGKILL once the grace is over, and returns when the process has ended. */
    void stop(Duration grace) throws IOException, InterruptedException {
        // Taken before the check: a handle refuses to signal a later owner of its pid.
        Optional<ProcessHandle> handle = ProcessHandle.of(pid);
        if (handle.isEmpty() || !isRunning()) {
            return;
        }
        if (handle.get().destroy() && endsWithin(grace)) {
            return;
        }
        boolean signalled = handle.get().destroyForcibly();
        if (!endsWithin(signalled ? KILL_PATIENCE : Duration.ZERO)) {
            throw new IOException(
                    "process " + pid + (signalled ? " is still running after SIGKILL" : " belongs to another user"));
        }
    }

    private boolean endsWithin(Duration patience) throws IOException, InterruptedException {
        long deadlineNanos = System.nanoTime() + patience.toNanos();
        while (isRunning()) {
            if (System.nanoTime() - deadlineNanos >= 0) {
                return false;
            }
            Thread.sleep(POLL_INTERVAL);
        }
        return true;
    }
}
