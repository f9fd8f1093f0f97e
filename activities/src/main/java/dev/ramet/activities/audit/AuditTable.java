package dev.ramet.activities.audit;

import dev.ramet.activities.catalog.Database;
import dev.ramet.activities.catalog.Position;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.stream.Gatherers;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The stored audit log. */
public final class AuditTable {
    /** By kind of actor, so that neither guests nor strangers can push out what keys did. */
    static final int MAX_EVENTS_PER_TENANT_AND_KIND = 1_000_000;
    /** Rows to a transaction, which keeps the catalog's other writers waiting for milliseconds at most. */
    private static final int BATCH_ROWS = 500;

    private final Database database;
    private final InstantSource clock;

    /** An event, or the count of several alike. */
    public record Entry(long atMicros, String eventId, AuditEvent event, long count) {
        public Instant at() {
            return Instant.EPOCH.plus(atMicros, ChronoUnit.MICROS);
        }
    }

    private record Excess(@Nullable String tenantId, String actorKind, long rows) {}

    AuditTable(Database database, InstantSource clock) {
        this.database = database;
        this.clock = clock;
    }

    public static long microsOf(Instant instant) {
        return TimeUnit.MICROSECONDS.convert(Duration.between(Instant.EPOCH, instant));
    }

    /**
     * Each event is stored after all that any replica has stored, at a later time than its own if need be. So a reader
     * who follows cursors misses nothing.
     *
     * @param again whether an earlier call for some of these failed, and so may have stored them
     */
    void insert(List<Entry> entries, boolean again) {
        entries.stream()
                .gather(Gatherers.windowFixed(BATCH_ROWS))
                .forEach(batch -> database.write(() -> append(again ? unstored(batch) : batch)));
    }

    List<Entry> list(@Nullable String tenantId, Position after, int limit) {
        String query = """
                SELECT * FROM audit_events WHERE (at_micros, event_id) > (?, ?) %s ORDER BY at_micros, event_id LIMIT ?
                """;
        return (tenantId == null
                        ? database.sql(query.formatted(""), after.createdAtMillis(), after.id(), limit)
                        : database.sql(
                                query.formatted("AND tenant_id = ?"),
                                after.createdAtMillis(),
                                after.id(),
                                tenantId,
                                limit))
                .query((row, _) -> entry(row))
                .list();
    }

    void prune(Duration retention, int maxPerTenantAndKind) {
        deleteOldest(Long.MAX_VALUE, "at_micros < ?", microsOf(clock.instant().minus(retention)));
        List<Excess> excesses = database.sql(
                        "SELECT tenant_id, actor_kind, COUNT(*) FROM audit_events GROUP BY 1, 2 HAVING COUNT(*) > ?",
                        maxPerTenantAndKind)
                .query((row, _) -> new Excess(row.getString(1), row.getString(2), row.getLong(3) - maxPerTenantAndKind))
                .list();
        for (Excess excess : excesses) {
            deleteOldest(
                    excess.rows(),
                    "tenant_id IS NOT DISTINCT FROM ? AND actor_kind = ?",
                    excess.tenantId(),
                    excess.actorKind());
        }
    }

    private void deleteOldest(long rows, String condition, @Nullable Object... parameters) {
        long left = rows;
        int deleted;
        do {
            deleted = database.update("""
                    DELETE FROM audit_events WHERE (at_micros, event_id) IN (
                        SELECT at_micros, event_id FROM audit_events WHERE %s ORDER BY at_micros LIMIT %d)
                    """.formatted(condition, Math.min(left, BATCH_ROWS)), parameters);
            left -= deleted;
        } while (deleted == BATCH_ROWS);
    }

    private List<Entry> unstored(List<Entry> batch) {
        Object[] parameters = Stream.<Object>concat(
                        Stream.of(batch.getFirst().atMicros()), batch.stream().map(Entry::eventId))
                .toArray();
        Set<String> stored = database.sql(
                        "SELECT event_id FROM audit_events WHERE at_micros >= ? AND event_id IN (?%s)"
                                .formatted(", ?".repeat(batch.size() - 1)),
                        parameters)
                .query((row, _) -> row.getString(1))
                .set();
        return batch.stream().filter(entry -> !stored.contains(entry.eventId())).toList();
    }

    private int append(List<Entry> batch) {
        // One event from a clock that was far ahead must not date all that follow it.
        long lastMicros = database.sql(
                        "SELECT COALESCE(MAX(at_micros), 0) FROM audit_events WHERE at_micros < ?",
                        batch.getLast().atMicros() + TimeUnit.HOURS.toMicros(1))
                .query(Long.class)
                .single();
        for (Entry entry : batch) {
            lastMicros = Math.max(lastMicros + 1, entry.atMicros());
            insertOne(entry, lastMicros);
        }
        return batch.size();
    }

    private void insertOne(Entry entry, long atMicros) {
        AuditEvent event = entry.event();
        database.update(
                """
                INSERT INTO audit_events (at_micros, event_id, tenant_id, actor_kind, actor_id, action, target,
                    created_ids, outcome, request_id, address, event_count)
                VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
                """,
                atMicros,
                entry.eventId(),
                event.tenantId(),
                event.actor().kind().wireName(),
                event.actor().id(),
                event.origin().action(),
                event.target(),
                String.join(" ", event.createdIds()),
                event.outcome(),
                event.origin().requestId(),
                event.origin().address(),
                entry.count());
    }

    private static Entry entry(ResultSet row) throws SQLException {
        String created = row.getString("created_ids");
        AuditEvent event = new AuditEvent(
                row.getString("tenant_id"),
                new Actor(
                        Actor.Kind.valueOf(row.getString("actor_kind").toUpperCase(Locale.ROOT)),
                        row.getString("actor_id")),
                new AuditEvent.Origin(row.getString("action"), row.getString("request_id"), row.getString("address")),
                row.getString("target"),
                created.isEmpty() ? List.of() : List.of(created.split(" ", -1)),
                row.getString("outcome"));
        return new Entry(row.getLong("at_micros"), row.getString("event_id"), event, row.getLong("event_count"));
    }
}
