package dev.ramet.activities.catalog;

import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.temporal.ChronoUnit;
import java.util.Optional;
import java.util.concurrent.TimeUnit;

/**
 * Token buckets in PostgreSQL, for rate limits that hold across replicas. A request is one statement, which takes no
 * writers' lock and waits for no disk. So a replica that hangs holds up no tenant, and a crash only refills a little.
 */
public final class SharedBuckets {
    /** A replica whose clock is behind adds nothing, and turns no time back. */
    private static final String LEVEL = """
            CASE WHEN (held.requests_per_second, held.burst) = (excluded.requests_per_second, excluded.burst)
                 THEN LEAST(held.burst,
                            held.tokens + GREATEST(0, excluded.at_micros - held.at_micros) * held.requests_per_second / 1e6)
                 ELSE excluded.burst END
            """;

    private static final String TAKE = """
            INSERT INTO rate_buckets AS held (tenant_id, spender, requests_per_second, burst, tokens, at_micros)
            SELECT ?, ?, ?, ?, ?, ? FROM set_config('synchronous_commit', 'off', TRUE)
            ON CONFLICT (tenant_id, spender) DO UPDATE
            SET requests_per_second = excluded.requests_per_second, burst = excluded.burst, tokens = %1$s - 1,
                at_micros = GREATEST(held.at_micros, excluded.at_micros)
            WHERE %1$s >= 1
            """.formatted(LEVEL);

    private final Database database;
    private final InstantSource clock;

    public SharedBuckets(Database database, InstantSource clock) {
        this.database = database;
        this.clock = clock;
    }

    /** Takes a token, or else says how long it is until there is one. */
    public Optional<Duration> take(String tenantId, String spender, Tenants.RateLimit limit) {
        long nowMicros = TimeUnit.MICROSECONDS.convert(Duration.between(Instant.EPOCH, clock.instant()));
        int taken = database.sql(
                        TAKE, tenantId, spender, limit.requestsPerSecond(), limit.burst(), limit.burst() - 1, nowMicros)
                .update();
        if (taken == 1) {
            return Optional.empty();
        }
        double waitMicros = database.sql("""
                        SELECT at_micros - ? + (1 - tokens) * 1e6 / requests_per_second
                        FROM rate_buckets WHERE tenant_id = ? AND spender = ?
                        """, nowMicros, tenantId, spender)
                .query(Double.class)
                .single();
        return Optional.of(Duration.of(Math.max(1, Math.round(waitMicros)), ChronoUnit.MICROS));
    }
}
