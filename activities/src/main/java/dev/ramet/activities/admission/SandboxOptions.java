package dev.ramet.activities.admission;

import static java.util.Objects.requireNonNullElse;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.catalog.NetworkChange;
import dev.ramet.activities.catalog.Timers;
import dev.ramet.activities.identity.Ids;
import dev.ramet.activities.json.StrictJson;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What create, fork and restore all take, checked. */
public record SandboxOptions(
        @Nullable String name,
        Map<String, String> env,
        Map<String, String> labels,
        Duration capacityTimeout,
        Timers timers,
        NetworkChange network) {
    private static final Duration MAX_CAPACITY_TIMEOUT = Duration.ofHours(1);
    private static final Duration MAX_TIMER = Duration.ofDays(365);

    public static SandboxOptions of(
            @Nullable String name,
            @Nullable Map<String, String> env,
            @Nullable Map<String, String> labels,
            @Nullable Double capacityTimeout,
            Timers timers,
            NetworkChange network) {
        return new SandboxOptions(
                Limits.name(name),
                Limits.env(env),
                Limits.labels(labels),
                checkedCapacityTimeout(capacityTimeout),
                timers,
                network);
    }

    static Timers checkedTimers(
            @Nullable Double idleTimeout, @Nullable Double maxLifetime, @Nullable Boolean autoResume) {
        return new Timers(millis("idle_timeout", idleTimeout), millis("max_lifetime", maxLifetime), autoResume);
    }

    static Duration checkedCapacityTimeout(@Nullable Double seconds) {
        return Limits.seconds("capacity_timeout", requireNonNullElse(seconds, 60.0), MAX_CAPACITY_TIMEOUT);
    }

    int checkedCount(@Nullable Integer given) {
        int count = Limits.between("count", requireNonNullElse(given, 1), 1, 1000);
        if (name != null && count != 1) {
            throw ProblemException.invalid("name", "is for one sandbox, but count is " + count);
        }
        return count;
    }

    /** Stored for days: a new option may join the digest only when it is given. */
    String digestWith(Object... fields) {
        List<Object> parts =
                new ArrayList<>(List.of(requireNonNullElse(name, ""), env, labels, capacityTimeout.toMillis(), fields));
        if (!timers.equals(Timers.UNSET)) {
            parts.add(Arrays.asList(timers.idleTimeoutMillis(), timers.maxLifetimeMillis(), timers.autoResume()));
        }
        if (network.changesAnything()) {
            parts.add(network);
        }
        return Ids.digest(StrictJson.write(parts));
    }

    private static @Nullable Long millis(String field, @Nullable Double seconds) {
        return seconds == null
                ? null
                : Limits.seconds(field, seconds, MAX_TIMER).toMillis();
    }
}
