package dev.ramet.activities.usage;

import dev.ramet.activities.catalog.Catalog;
import dev.ramet.activities.catalog.Database;
import dev.ramet.activities.catalog.Meter;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Adds up the meter's intervals, each clipped to a window. */
public final class UsageReports {
    private static final double MILLIS_PER_SECOND = 1000;
    private static final double MIB_PER_GIB = 1 << 10;
    private static final double BYTES_PER_GIB = 1 << 30;

    /** A group's place is this and then its key. The group without a key has the empty place, and comes first. */
    private static final String KEYED = "=";

    private static final String SUMS = """
            SUM(vcpu_millis) AS vcpu_millis, SUM(mib_millis) AS mib_millis, SUM(byte_millis) AS byte_millis,
            SUM(latest_bytes) AS latest_bytes
            """;

    private final Database database;
    private final InstantSource clock;

    public record Report(Figures total, List<Group> groups) {}

    /** {@code place} orders the groups. */
    public record Group(String place, Figures figures) {
        /** Null for what has no such label, or no known sandbox. */
        public @Nullable String key() {
            return place.isEmpty() ? null : place.substring(KEYED.length());
        }
    }

    public UsageReports(Catalog catalog, InstantSource clock) {
        this.database = catalog.database();
        this.clock = clock;
    }

    /** One statement, so that the total and the groups are of the same instant. */
    public Report report(UsageQuery query) {
        long nowMillis = clock.millis();
        List<Object> parameters = new ArrayList<>();
        String statement = "SELECT 0 AS part, '' AS place, %s FROM (%s) clipped"
                .formatted(SUMS, clipped(query, nowMillis, parameters));
        if (query.grouping() != null) {
            statement += " UNION ALL SELECT * FROM (%s) page ORDER BY part, place"
                    .formatted(groups(query, query.grouping(), nowMillis, parameters));
        }
        List<Group> rows = database.sql(statement, parameters.toArray())
                .query((row, _) -> new Group(row.getString("place"), figures(row)))
                .list();
        return new Report(rows.getFirst().figures(), rows.subList(1, rows.size()));
    }

    private static String groups(
            UsageQuery query, UsageQuery.Grouping grouping, long nowMillis, List<Object> parameters) {
        String clipped = clipped(query, nowMillis, parameters);
        String placed = switch (grouping) {
            case UsageQuery.BySandbox _ -> """
                    SELECT CASE WHEN sandbox_id = '' THEN '' ELSE '%s' || sandbox_id END AS place, %s
                    FROM (%s) clipped GROUP BY sandbox_id
                    """.formatted(KEYED, SUMS, clipped);
            case UsageQuery.ByLabel(String key) -> {
                parameters.addAll(List.of(query.tenantId(), key));
                yield """
                        SELECT COALESCE('%1$s' || l.label_value, '') AS place, %2$s
                        FROM (SELECT label_set, %2$s FROM (%3$s) clipped GROUP BY label_set) sets
                        LEFT JOIN usage_labels l ON l.tenant_id = ? AND l.label_set = sets.label_set AND l.label_key = ?
                        GROUP BY l.label_value
                        """.formatted(KEYED, SUMS, clipped);
            }
        };
        String after = "";
        if (query.after() != null) {
            after = "WHERE place > ?";
            parameters.add(query.after());
        }
        parameters.add(query.limit());
        return "SELECT 1 AS part, placed.* FROM (%s) placed %s ORDER BY place LIMIT ?".formatted(placed, after);
    }

    /** The products are floating point, since bytes times milliseconds would overflow an integer. */
    private static String clipped(UsageQuery query, long nowMillis, List<Object> parameters) {
        long fromMillis = query.from().toEpochMilli();
        long toMillis = query.to().toEpochMilli();
        String lastMillis = "CASE WHEN end_millis = %d THEN %d WHEN end_millis > %3$d THEN %3$d ELSE end_millis END"
                .formatted(Meter.OPEN_END_MILLIS, Math.min(nowMillis, toMillis), toMillis);
        String firstMillis = "CASE WHEN start_millis < %1$d THEN %1$d ELSE start_millis END".formatted(fromMillis);
        return """
                SELECT sandbox_id, label_set, latest_bytes,
                       vcpus * millis AS vcpu_millis, memory_mib * millis AS mib_millis, stored_bytes * millis AS byte_millis
                FROM (SELECT *, CAST(CASE WHEN %1$s > %2$s THEN %1$s - %2$s ELSE 0 END AS DOUBLE PRECISION) AS millis
                      FROM usage_intervals
                      WHERE end_millis > %3$d AND (start_millis < %4$d OR latest_bytes > 0) AND %5$s) timed
                """.formatted(lastMillis, firstMillis, fromMillis, toMillis, filter(query, parameters));
    }

    private static String filter(UsageQuery query, List<Object> parameters) {
        StringBuilder filter = new StringBuilder("tenant_id = ?");
        parameters.add(query.tenantId());
        if (query.sandboxId() != null) {
            // Naming every kind leads the database to the primary key.
            filter.append(" AND sandbox_id = ? AND kind IN ('compute', 'storage')");
            parameters.add(query.sandboxId());
        }
        for (Map.Entry<String, String> label : query.labels()) {
            filter.append(" AND label_set IN (SELECT label_set FROM usage_labels")
                    .append(" WHERE tenant_id = ? AND label_key = ? AND label_value = ?)");
            parameters.addAll(List.of(query.tenantId(), label.getKey(), label.getValue()));
        }
        return filter.toString();
    }

    private static Figures figures(ResultSet row) throws SQLException {
        return new Figures(
                row.getDouble("vcpu_millis") / MILLIS_PER_SECOND,
                row.getDouble("mib_millis") / MIB_PER_GIB / MILLIS_PER_SECOND,
                row.getLong("latest_bytes"),
                row.getDouble("byte_millis") / BYTES_PER_GIB / MILLIS_PER_SECOND);
    }
}
