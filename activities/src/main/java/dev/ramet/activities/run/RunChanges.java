package dev.ramet.activities.run;

import dev.ramet.activities.ProblemException;
import dev.ramet.workflows.ProblemCode;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.function.Supplier;

/** Lets requests wait for a run. A change made by this process wakes them at once, and another's within a second. */
public final class RunChanges {
    private static final Duration POLL_INTERVAL = Duration.ofSeconds(1);

    private final Set<Watch> watches = ConcurrentHashMap.newKeySet();

    private record Watch(String ownerId, Semaphore changes) {}

    /** Returns the first reading that is settled, or the last one within the patience. */
    public <T> T await(Run run, Duration patience, Supplier<T> read, Predicate<T> settled) {
        long deadlineNanos = System.nanoTime() + patience.toNanos();
        Watch watch = new Watch(run.owner().ownerId(), new Semaphore(0));
        watches.add(watch);
        try {
            while (true) {
                watch.changes().drainPermits();
                T reading = read.get();
                long leftNanos = deadlineNanos - System.nanoTime();
                if (settled.test(reading) || leftNanos <= 0) {
                    return reading;
                }
                var _ = watch.changes().tryAcquire(Math.min(leftNanos, POLL_INTERVAL.toNanos()), TimeUnit.NANOSECONDS);
            }
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
            throw new ProblemException(ProblemCode.UNAVAILABLE, "The server is stopping. Send the request again.");
        } finally {
            watches.remove(watch);
        }
    }

    void announce(Run run) {
        watches.stream()
                .filter(watch -> watch.ownerId().equals(run.owner().ownerId()))
                .forEach(watch -> watch.changes().release());
    }
}
