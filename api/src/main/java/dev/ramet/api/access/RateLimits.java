package dev.ramet.api.access;

import dev.ramet.activities.catalog.Tenants;
import io.github.bucket4j.Bucket;
import io.github.bucket4j.ConsumptionProbe;
import java.time.Duration;
import java.time.InstantSource;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Holds each tenant to its rate. Its sandbox tokens have a bucket apart, so that no guest can starve its keys. */
public final class RateLimits {
    private static final long NANOS_PER_SECOND = 1_000_000_000;

    private final Tenants tenants;
    private final InstantSource clock;
    private final Map<String, Allowance> allowances = new ConcurrentHashMap<>();

    private record Allowance(Tenants.RateLimit limit, Bucket forKeys, Bucket forTokens) {}

    public RateLimits(Tenants tenants, InstantSource clock) {
        this.tenants = tenants;
        this.clock = clock;
    }

    public void spend(Caller caller) {
        Tenants.RateLimit limit = tenants.get(caller.tenantId()).rateLimit();
        if (limit == null) {
            allowances.remove(caller.tenantId());
            return;
        }
        Allowance allowance = allowances.compute(
                caller.tenantId(),
                (_, known) -> known != null && known.limit().equals(limit)
                        ? known
                        : new Allowance(limit, bucket(limit), bucket(limit)));
        ConsumptionProbe probe =
                (caller.grant() == null ? allowance.forKeys() : allowance.forTokens()).tryConsumeAndReturnRemaining(1);
        if (!probe.isConsumed()) {
            throw new RateLimitedException(limit, Math.ceilDiv(probe.getNanosToWaitForRefill(), NANOS_PER_SECOND));
        }
    }

    private Bucket bucket(Tenants.RateLimit limit) {
        return Buckets.of(limit.burst(), Duration.ofNanos(Math.round(1e9 / limit.requestsPerSecond())), clock);
    }
}
