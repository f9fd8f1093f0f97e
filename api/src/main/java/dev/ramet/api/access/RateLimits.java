package dev.ramet.api.access;

import dev.ramet.activities.catalog.Catalog;
import dev.ramet.activities.catalog.SharedBuckets;
import dev.ramet.activities.catalog.Tenants;
import io.github.bucket4j.Bucket;
import io.github.bucket4j.ConsumptionProbe;
import java.time.Duration;
import java.time.InstantSource;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Holds each tenant to its rate. Its sandbox tokens have a bucket apart, so that no guest can starve its keys. */
public final class RateLimits {
    private static final long NANOS_PER_SECOND = 1_000_000_000;

    private final Tenants tenants;
    private final InstantSource clock;
    /** Null if this is the only replica, whose buckets are in memory. */
    private final @Nullable SharedBuckets shared;

    private final Map<String, Allowance> allowances = new ConcurrentHashMap<>();

    private record Allowance(Tenants.RateLimit limit, Bucket forKeys, Bucket forTokens) {}

    public RateLimits(Catalog catalog, InstantSource clock) {
        this.tenants = catalog.tenants();
        this.clock = clock;
        this.shared = catalog.database().isShared() ? new SharedBuckets(catalog.database(), clock) : null;
    }

    public void spend(Caller caller) {
        Tenants.RateLimit limit = tenants.get(caller.tenantId()).rateLimit();
        if (limit == null) {
            allowances.remove(caller.tenantId());
            return;
        }
        Optional<Duration> wait = shared == null
                ? takeFromMemory(caller, limit)
                : shared.take(caller.tenantId(), caller.grant() == null ? "keys" : "tokens", limit);
        if (wait.isPresent()) {
            throw new RateLimitedException(limit, Math.ceilDiv(wait.get().toNanos(), NANOS_PER_SECOND));
        }
    }

    private Optional<Duration> takeFromMemory(Caller caller, Tenants.RateLimit limit) {
        Allowance allowance = allowances.compute(
                caller.tenantId(),
                (_, known) -> known != null && known.limit().equals(limit)
                        ? known
                        : new Allowance(limit, bucket(limit), bucket(limit)));
        ConsumptionProbe probe =
                (caller.grant() == null ? allowance.forKeys() : allowance.forTokens()).tryConsumeAndReturnRemaining(1);
        return probe.isConsumed() ? Optional.empty() : Optional.of(Duration.ofNanos(probe.getNanosToWaitForRefill()));
    }

    private Bucket bucket(Tenants.RateLimit limit) {
        return Buckets.of(limit.burst(), Duration.ofNanos(Math.round(1e9 / limit.requestsPerSecond())), clock);
    }
}
