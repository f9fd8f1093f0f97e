package dev.ramet.pager.layer;

import java.time.Duration;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.jspecify.annotations.Nullable;

/** Notices reads that take too long. A silent bucket fails a request only after 20 s, and the harm comes sooner. */
public final class SlowReads {
    static final Duration LIMIT = Duration.ofSeconds(1);

    private final Queue<Long> startNanos = new ConcurrentLinkedQueue<>();
    private volatile @Nullable Long lastEndNanos;

    /** A read, which ends when this is closed. */
    public interface Read extends AutoCloseable {
        @Override
        void close();
    }

    public Read begin() {
        long start = System.nanoTime();
        startNanos.add(start);
        return () -> {
            if (isOverdue(start)) {
                lastEndNanos = System.nanoTime();
            }
            startNanos.remove(start);
        };
    }

    public boolean isUnderWay() {
        Long oldest = startNanos.peek();
        return oldest != null && isOverdue(oldest);
    }

    /** The time since the last slow read, which is zero during one. Empty if there has been none. */
    public Optional<Duration> age() {
        return isUnderWay()
                ? Optional.of(Duration.ZERO)
                : Optional.ofNullable(lastEndNanos).map(end -> Duration.ofNanos(System.nanoTime() - end));
    }

    private static boolean isOverdue(long start) {
        return System.nanoTime() - start >= LIMIT.toNanos();
    }
}
