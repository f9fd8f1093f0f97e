package dev.ramet.activities.catalog;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.database.Peers;
import dev.ramet.workflows.ProblemCode;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.function.Supplier;

/** Lets a request wait for an evaluation or a build to change. Any replica's changes wake it, and it polls for lost news. */
public final class Changes {
    private static final Duration POLL_INTERVAL = Duration.ofSeconds(1);

    private final Set<Watch> watches = ConcurrentHashMap.newKeySet();
    private final Peers peers;

    public Changes(Peers peers) {
        this.peers = peers;
        peers.listen(this::wake);
    }

    /** Reads until what it has read will do, or the time is up. Returns the last reading either way. */
    public <T> T await(String subjectId, Duration patience, Supplier<T> read, Predicate<T> willDo) {
        long deadlineNanos = System.nanoTime() + patience.toNanos();
        Watch watch = new Watch(subjectId, new Semaphore(0));
        watches.add(watch);
        try {
            while (true) {
                T reading = read.get();
                long leftNanos = deadlineNanos - System.nanoTime();
                if (willDo.test(reading) || leftNanos <= 0) {
                    return reading;
                }
                if (watch.changed().tryAcquire(Math.min(leftNanos, POLL_INTERVAL.toNanos()), TimeUnit.NANOSECONDS)) {
                    watch.changed().drainPermits();
                }
            }
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
            throw new ProblemException(ProblemCode.UNAVAILABLE, "The server is stopping. Try again.");
        } finally {
            watches.remove(watch);
        }
    }

    public void announce(String subjectId) {
        wake(subjectId);
        peers.tell(subjectId);
    }

    private void wake(String subjectId) {
        watches.stream()
                .filter(watch -> watch.subjectId().equals(subjectId))
                .forEach(watch -> watch.changed().release());
    }

    private record Watch(String subjectId, Semaphore changed) {}
}
