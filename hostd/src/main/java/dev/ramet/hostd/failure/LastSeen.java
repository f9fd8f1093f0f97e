package dev.ramet.hostd.failure;

import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** When a passing trouble last occurred, by a clock that nobody sets. */
public final class LastSeen {
    private volatile @Nullable Long atNanos;

    public void note() {
        atNanos = System.nanoTime();
    }

    /** Empty if it never has. */
    public Optional<Duration> age() {
        return Optional.ofNullable(atNanos).map(nanos -> Duration.ofNanos(System.nanoTime() - nanos));
    }
}
