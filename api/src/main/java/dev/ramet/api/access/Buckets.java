package dev.ramet.api.access;

import io.github.bucket4j.Bucket;
import io.github.bucket4j.TimeMeter;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;

/** Makes token buckets, full at first. */
final class Buckets {
    private Buckets() {}

    static Bucket of(int capacity, Duration perToken, InstantSource clock) {
        return Bucket.builder()
                .withCustomTimePrecision(new TimeMeter() {
                    @Override
                    public long currentTimeNanos() {
                        return Duration.between(Instant.EPOCH, clock.instant()).toNanos();
                    }

                    @Override
                    public boolean isWallClockBased() {
                        return true;
                    }
                })
                .addLimit(limit -> limit.capacity(capacity).refillGreedy(1, perToken))
                .build();
    }
}
