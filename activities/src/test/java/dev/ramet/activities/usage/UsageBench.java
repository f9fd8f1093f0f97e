package dev.ramet.activities.usage;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.ramet.activities.fixtures.TestEngine;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

/** Prints the figures of docs/usage.md. Its name keeps it out of the suite. */
class UsageBench extends Books {
    private static final String MILLION =
            "WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 999999) ";

    private final ThreadMXBean threads = ManagementFactory.getThreadMXBean();

    @Test
    void reportOnAMillionIntervals() {
        assumeTrue(engine == TestEngine.SQLITE, "The rows are made with SQLite's printf");
        // A minute each, spread over a year. The ids are scattered, as real ones are.
        catalog.database().update(MILLION + """
                INSERT INTO usage_intervals
                SELECT 'default', printf('sb%020x', i / 4 * 2654435761 % 4294967296), 'compute',
                       printf('%024x', i / 4 % 10000), 1, 512, 0, 0, ? + i * 31536, ? + i * 31536 + 60000 FROM n
                """, START.toEpochMilli(), START.toEpochMilli());
        catalog.database().update(MILLION + """
                INSERT INTO usage_labels SELECT 'default', printf('%024x', i), 'team', i % 20 FROM n LIMIT 10000
                """);
        now = START.plus(Duration.ofDays(366));

        assertThat(total()).isEqualTo(compute(60_000_000));
        time("last month", now.minus(Duration.ofDays(31)), now);
        time("first day", START, START.plus(Duration.ofDays(1)));
        time("whole year", START, now);
    }

    private void time(String window, Instant from, Instant to) {
        System.out.printf(
                "%s: total %d ms, by sandbox %d ms, by label %d ms%n",
                window,
                processorMillis(from, to, null),
                processorMillis(from, to, new UsageQuery.BySandbox()),
                processorMillis(from, to, new UsageQuery.ByLabel("team")));
    }

    private long processorMillis(Instant from, Instant to, UsageQuery.@Nullable Grouping grouping) {
        long startNanos = threads.getCurrentThreadCpuTime();
        report(new UsageQuery(TENANT, from, to, null, List.of(), grouping, null, 101));
        return Duration.ofNanos(threads.getCurrentThreadCpuTime() - startNanos).toMillis();
    }
}
