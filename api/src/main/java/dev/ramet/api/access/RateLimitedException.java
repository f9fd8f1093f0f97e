package dev.ramet.api.access;

import dev.ramet.activities.catalog.Tenants;

/** The caller's tenant is over its rate limit. */
public final class RateLimitedException extends RuntimeException {
    private final long retryAfterSeconds;

    RateLimitedException(Tenants.RateLimit limit, long retryAfterSeconds) {
        super(
                "The tenant may make %s requests a second, in bursts of %d. Nothing was done; try again in %d s."
                        .formatted(limit.requestsPerSecond(), limit.burst(), retryAfterSeconds),
                null,
                false,
                false);
        this.retryAfterSeconds = retryAfterSeconds;
    }

    public long retryAfterSeconds() {
        return retryAfterSeconds;
    }
}
