package dev.ramet.api.e2b;

import dev.ramet.activities.catalog.Database;
import dev.ramet.activities.catalog.Position;
import dev.ramet.activities.catalog.Sandbox;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The rows of {@link Terms}, and each sandbox's timeout. A timeout starts anew in each VM, as after a resume. */
final class TermsTable {
    private static final Duration RETRY_DELAY = Duration.ofSeconds(30);

    private final Database database;
    private final InstantSource clock;

    /** A sandbox whose timeout has passed, or has yet to start in the VM that it now has. */
    record Due(String tenantId, String sandboxId, String vmId, boolean hasStarted, boolean pauses) {}

    /** A page of one tenant's sandboxes, however they were made. */
    record Query(
            String tenantId,
            List<Sandbox.State> states,
            Map<String, String> labels,
            @Nullable String template,
            @Nullable Instant since,
            boolean newestFirst,
            @Nullable Position after,
            int limit) {}

    TermsTable(Database database, InstantSource clock) {
        this.database = database;
        this.clock = clock;
    }

    /** A sandbox that has terms keeps them. */
    void add(String tenantId, List<String> sandboxIds, Terms terms, @Nullable Duration timeout) {
        database.write(() -> {
            for (String sandboxId : sandboxIds) {
                database.update(
                        """
                        INSERT INTO e2b_sandboxes (sandbox_id, tenant_id, template, is_as_user, is_public, pauses,
                            timeout_millis, timed_vm_id)
                        VALUES (?, ?, ?, ?, ?, ?, ?, '') ON CONFLICT DO NOTHING
                        """,
                        sandboxId,
                        tenantId,
                        terms.template(),
                        terms.isAsUser(),
                        terms.isPublic(),
                        terms.pauses(),
                        timeout == null ? null : timeout.toMillis());
            }
            return sandboxIds.size();
        });
    }

    /** Looks across tenants. */
    Optional<Terms> find(String sandboxId) {
        return database.sql("SELECT * FROM e2b_sandboxes WHERE sandbox_id = ?", sandboxId)
                .query((row, _) -> new Terms(
                        row.getString("template"),
                        row.getBoolean("is_as_user"),
                        row.getBoolean("is_public"),
                        row.getBoolean("pauses"),
                        row.getObject("ends_at_millis") instanceof Number end
                                ? Instant.ofEpochMilli(end.longValue())
                                : null))
                .optional();
    }

    Terms of(Sandbox sandbox) {
        return find(sandbox.sandboxId()).orElse(Terms.FOREIGN);
    }

    void makePrivate(String sandboxId) {
        database.update("UPDATE e2b_sandboxes SET is_public = FALSE WHERE sandbox_id = ?", sandboxId);
    }

    /** Does nothing if the timeout has started in this VM, or if the sandbox has left that. */
    void start(String sandboxId, String vmId) {
        long nowMillis = clock.millis();
        database.update("""
                UPDATE e2b_sandboxes SET timed_vm_id = ?, ends_at_millis = timeout_millis + ?, due_at_millis = timeout_millis + ?
                WHERE sandbox_id = ? AND timed_vm_id <> ?
                    AND EXISTS (SELECT 1 FROM sandboxes s WHERE s.sandbox_id = e2b_sandboxes.sandbox_id AND s.vm_id = ?)
                """, vmId, nowMillis, nowMillis, sandboxId, vmId, vmId);
    }

    void startAll(List<Sandbox> sandboxes) {
        database.write(() -> {
            sandboxes.forEach(sandbox -> start(sandbox.sandboxId(), sandbox.vmId()));
            return sandboxes.size();
        });
    }

    /** Counts from now. With {@code onlyLonger}, an end that is later in this VM stays. */
    void setTimeout(Sandbox sandbox, Duration timeout, boolean onlyLonger) {
        long endMillis = clock.millis() + timeout.toMillis();
        database.update(
                """
                UPDATE e2b_sandboxes SET timeout_millis = ?, timed_vm_id = ?, ends_at_millis = ?, due_at_millis = ?
                WHERE sandbox_id = ? AND (timed_vm_id <> ? OR COALESCE(ends_at_millis, 0) < ?)
                """,
                timeout.toMillis(),
                sandbox.vmId(),
                endMillis,
                endMillis,
                sandbox.sandboxId(),
                sandbox.vmId(),
                onlyLonger ? endMillis : Long.MAX_VALUE);
    }

    List<Due> due(int limit) {
        return database.sql("""
                        SELECT e.tenant_id, e.sandbox_id, e.timed_vm_id, e.pauses, s.vm_id
                        FROM e2b_sandboxes e JOIN sandboxes s ON s.sandbox_id = e.sandbox_id
                        WHERE s.state IN ('running', 'failed') AND (s.state = 'running' OR NOT e.pauses)
                            AND e.timeout_millis IS NOT NULL AND (e.timed_vm_id <> s.vm_id OR e.due_at_millis <= ?)
                        ORDER BY COALESCE(e.due_at_millis, 0) LIMIT ?
                        """, clock.millis(), limit)
                .query((row, _) -> new Due(
                        row.getString("tenant_id"),
                        row.getString("sandbox_id"),
                        row.getString("vm_id"),
                        row.getString("vm_id").equals(row.getString("timed_vm_id")),
                        row.getBoolean("pauses")))
                .list();
    }

    /** True for one replica, and for none if the timeout has just been put off. If that fails, it is due again later. */
    boolean claim(Due due) {
        long nowMillis = clock.millis();
        return database.update(
                        "UPDATE e2b_sandboxes SET due_at_millis = ? WHERE sandbox_id = ? AND timed_vm_id = ? AND due_at_millis <= ?",
                        nowMillis + RETRY_DELAY.toMillis(),
                        due.sandboxId(),
                        due.vmId(),
                        nowMillis)
                == 1;
    }

    List<Position> list(Query query) {
        List<Object> parameters = new ArrayList<>(List.of(query.tenantId()));
        query.states().forEach(state -> parameters.add(state.wireName()));
        StringBuilder sql = new StringBuilder("SELECT s.created_at_millis, s.sandbox_id FROM sandboxes s")
                .append(" LEFT JOIN e2b_sandboxes e ON e.sandbox_id = s.sandbox_id")
                .append(" WHERE s.tenant_id = ? AND s.state <> 'destroyed' AND s.state IN (?")
                .append(", ?".repeat(query.states().size() - 1))
                .append(")");
        query.labels().forEach((key, value) -> {
            sql.append(" AND EXISTS (SELECT 1 FROM sandbox_labels l WHERE l.sandbox_id = s.sandbox_id")
                    .append(" AND l.label_key = ? AND l.label_value = ?)");
            parameters.addAll(List.of(key, value));
        });
        if (query.template() != null) {
            sql.append(" AND COALESCE(e.template, s.template) = ?");
            parameters.add(query.template());
        }
        if (query.since() != null) {
            sql.append(" AND s.created_at_millis >= ?");
            parameters.add(query.since().toEpochMilli());
        }
        if (query.after() != null) {
            sql.append(" AND (s.created_at_millis, s.sandbox_id) ")
                    .append(query.newestFirst() ? "<" : ">")
                    .append(" (?, ?)");
            parameters.addAll(
                    List.of(query.after().createdAtMillis(), query.after().id()));
        }
        String direction = query.newestFirst() ? "DESC" : "ASC";
        sql.append(" ORDER BY s.created_at_millis %s, s.sandbox_id %s LIMIT ?".formatted(direction, direction));
        parameters.add(query.limit());
        return database.sql(sql.toString(), parameters.toArray())
                .query((row, _) -> new Position(row.getLong(1), row.getString(2)))
                .list();
    }

    /** A snapshot needs the terms of its sandbox for as long as it can be restored. */
    void prune() {
        database.update("""
                DELETE FROM e2b_sandboxes WHERE EXISTS
                    (SELECT 1 FROM sandboxes s WHERE s.sandbox_id = e2b_sandboxes.sandbox_id AND s.state = 'destroyed')
                    AND NOT EXISTS
                    (SELECT 1 FROM snapshots p WHERE p.sandbox_id = e2b_sandboxes.sandbox_id AND p.state = 'ready')
                """);
    }
}
