package dev.ramet.activities.catalog;

import dev.ramet.activities.identity.Ids;
import dev.ramet.activities.json.StrictJson;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** How the intervals of a {@link Meter} are stored. Each change is to be made in a transaction. */
final class Intervals {
    private static final int LABEL_SET_CHARS = 24;

    private final Database database;

    enum Kind {
        COMPUTE,
        STORAGE;

        String word() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    /** Intervals that follow one another, and never overlap. */
    record Series(String tenantId, String sandboxId, Kind kind) {}

    /** What stays the same throughout an interval. */
    record Holding(String labelSet, int vcpus, int memoryMib, long storedBytes) {}

    record Open(Series series, Holding holding, long latestBytes, long startMillis) {}

    Intervals(Database database) {
        this.database = database;
    }

    Optional<Open> openOf(Series series) {
        return selectOpen(
                        "tenant_id = ? AND sandbox_id = ? AND kind = ?",
                        series.tenantId(),
                        series.sandboxId(),
                        series.kind().word())
                .stream()
                .findFirst();
    }

    List<Open> openOfStorage() {
        // The tenants lead the way into the index.
        return selectOpen("tenant_id IN (SELECT tenant_id FROM tenants) AND latest_bytes > 0");
    }

    /** If the clock has stepped back, the interval begins where the last one ended. */
    void open(Series series, Holding holding, long nowMillis) {
        long lastEndMillis = database.sql(
                        "SELECT COALESCE(MAX(end_millis), 0) FROM usage_intervals"
                                + " WHERE tenant_id = ? AND sandbox_id = ? AND kind = ?",
                        series.tenantId(),
                        series.sandboxId(),
                        series.kind().word())
                .query(Long.class)
                .single();
        database.update(
                """
                INSERT INTO usage_intervals (tenant_id, sandbox_id, kind, label_set, vcpus, memory_mib, stored_bytes,
                                             latest_bytes, start_millis, end_millis)
                VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
                """,
                series.tenantId(),
                series.sandboxId(),
                series.kind().word(),
                holding.labelSet(),
                holding.vcpus(),
                holding.memoryMib(),
                holding.storedBytes(),
                holding.storedBytes(),
                Math.max(nowMillis, lastEndMillis),
                Meter.OPEN_END_MILLIS);
    }

    /** One statement, since a fork may make a thousand. */
    void openForNewSandboxes(Operation operation, String labelSet, long nowMillis) {
        database.update("""
                INSERT INTO usage_intervals (tenant_id, sandbox_id, kind, label_set, vcpus, memory_mib, stored_bytes,
                                             latest_bytes, start_millis, end_millis)
                SELECT tenant_id, sandbox_id, 'compute', ?, vcpus, memory_mib, 0, 0, ?, ?
                FROM sandboxes WHERE operation_id = ? AND state = 'running'
                """, labelSet, nowMillis, Meter.OPEN_END_MILLIS, operation.operationId());
    }

    /** An interval that would have no length leaves no row. */
    void close(Open interval, long endMillis) {
        if (endMillis > interval.startMillis()) {
            changeOpen(interval.series(), "UPDATE usage_intervals SET latest_bytes = 0, end_millis = " + endMillis);
        } else {
            changeOpen(interval.series(), "DELETE FROM usage_intervals");
        }
    }

    void setLatestBytes(Series series, long bytes) {
        changeOpen(series, "UPDATE usage_intervals SET latest_bytes = " + bytes);
    }

    /** Stores the labels unless the tenant has this set already, and returns its name. */
    String labelSetOf(String tenantId, Map<String, String> labels) {
        if (labels.isEmpty()) {
            return "";
        }
        String name = Ids.digest(StrictJson.write(new TreeMap<>(labels))).substring(0, LABEL_SET_CHARS);
        labels.forEach((key, value) -> database.update("""
                INSERT INTO usage_labels (tenant_id, label_set, label_key, label_value) VALUES (?, ?, ?, ?)
                ON CONFLICT DO NOTHING
                """, tenantId, name, key, value));
        return name;
    }

    private void changeOpen(Series series, String change) {
        database.update(
                change + " WHERE tenant_id = ? AND sandbox_id = ? AND kind = ? AND end_millis = ?",
                series.tenantId(),
                series.sandboxId(),
                series.kind().word(),
                Meter.OPEN_END_MILLIS);
    }

    private List<Open> selectOpen(String where, Object... parameters) {
        return database.sql(
                        "SELECT * FROM usage_intervals WHERE end_millis = " + Meter.OPEN_END_MILLIS + " AND " + where,
                        parameters)
                .query((row, _) -> new Open(
                        new Series(
                                row.getString("tenant_id"),
                                row.getString("sandbox_id"),
                                Columns.word(row, "kind", Kind.class)),
                        new Holding(
                                row.getString("label_set"),
                                row.getInt("vcpus"),
                                row.getInt("memory_mib"),
                                row.getLong("stored_bytes")),
                        row.getLong("latest_bytes"),
                        row.getLong("start_millis")))
                .list();
    }
}
