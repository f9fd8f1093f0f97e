package dev.ramet.activities.catalog;

import static java.util.Objects.requireNonNullElse;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** When a sandbox pauses, wakes and ends by itself. Null is unset, and a time of zero is never. */
public record Timers(
        @Nullable Long idleTimeoutMillis,
        @Nullable Long maxLifetimeMillis,
        @Nullable Boolean autoResume) {
    public static final Timers UNSET = new Timers(null, null, null);

    private static final long DEFAULT_IDLE_TIMEOUT_MILLIS =
            Duration.ofMinutes(15).toMillis();

    /** Zero if it never pauses. */
    public long idleTimeoutOrDefaultMillis() {
        return requireNonNullElse(idleTimeoutMillis, DEFAULT_IDLE_TIMEOUT_MILLIS);
    }

    public Timers over(Timers inherited) {
        return new Timers(
                idleTimeoutMillis == null ? inherited.idleTimeoutMillis : idleTimeoutMillis,
                maxLifetimeMillis == null ? inherited.maxLifetimeMillis : maxLifetimeMillis,
                autoResume == null ? inherited.autoResume : autoResume);
    }
}
