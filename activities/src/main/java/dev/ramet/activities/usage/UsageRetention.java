package dev.ramet.activities.usage;

import dev.ramet.activities.catalog.Catalog;
import dev.ramet.activities.catalog.Database;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import java.util.stream.Gatherers;

/** Forgets old usage, in batches that keep no writer waiting. */
public final class UsageRetention {
    /** How long an interval is kept after its end: a year, and time to bill its last month. */
    public static final Duration PERIOD = Duration.ofDays(400);

    private static final int BATCH_ROWS = 1000;

    private static final String UNUSED = """
            NOT EXISTS (SELECT 1 FROM usage_intervals i
                        WHERE i.tenant_id = usage_labels.tenant_id AND i.label_set = usage_labels.label_set)
            """;

    private final Database database;
    private final InstantSource clock;

    private record LabelSet(String tenantId, String name) {}

    public UsageRetention(Catalog catalog, InstantSource clock) {
        this.database = catalog.database();
        this.clock = clock;
    }

    public void prune() {
        long cutoffMillis = clock.millis() - PERIOD.toMillis();
        int pruned;
        do {
            pruned = database.update("""
                    DELETE FROM usage_intervals WHERE (tenant_id, sandbox_id, kind, end_millis) IN
                        (SELECT tenant_id, sandbox_id, kind, end_millis FROM usage_intervals
                         WHERE tenant_id IN (SELECT tenant_id FROM tenants) AND end_millis < ? LIMIT ?)
                    """, cutoffMillis, BATCH_ROWS);
        } while (pruned == BATCH_ROWS);
        pruneLabels();
    }

    /** The long search is a read. Each set is checked again as it goes, since it may be back in use. */
    private void pruneLabels() {
        List<LabelSet> unused = database.sql("SELECT DISTINCT tenant_id, label_set FROM usage_labels WHERE " + UNUSED)
                .query((row, _) -> new LabelSet(row.getString(1), row.getString(2)))
                .list();
        for (List<LabelSet> batch :
                unused.stream().gather(Gatherers.windowFixed(BATCH_ROWS)).toList()) {
            database.write(() -> batch.stream()
                    .mapToInt(set -> database.update(
                            "DELETE FROM usage_labels WHERE tenant_id = ? AND label_set = ? AND " + UNUSED,
                            set.tenantId(),
                            set.name()))
                    .sum());
        }
    }
}
