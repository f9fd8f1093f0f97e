package dev.ramet.activities.catalog;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.core.RowCallbackHandler;

/** How a {@link Sandbox} and its labels are stored. */
final class SandboxRows {
    private final Database database;

    SandboxRows(Database database) {
        this.database = database;
    }

    List<Sandbox> select(String where, @Nullable Object... parameters) {
        Map<String, Sandbox> found = new LinkedHashMap<>();
        RowCallbackHandler collect = row -> {
            Sandbox sandbox = found.get(row.getString("sandbox_id"));
            if (sandbox == null) {
                sandbox = withoutLabels(row);
                found.put(sandbox.sandboxId(), sandbox);
            }
            String labelKey = row.getString("label_key");
            if (labelKey != null) {
                sandbox.spec().labels().put(labelKey, row.getString("label_value"));
            }
        };
        String statement = """
                SELECT s.*, l.label_key, l.label_value
                FROM (SELECT sandbox_id, tenant_id, name, state, reason, template, parent_id, snapshot_id, host_id, vmm,
                             vcpus, memory_mib, disk_mib, idle_timeout_millis, max_lifetime_millis, auto_resume,
                             created_at_millis, owner_id, vm_id, next_vm_id, later_vm_count, reset_count,
                             holder_id, pause_snapshot_id, dozing, moving, egress_allow, secrets, api_access,
                             network_revision
                      FROM sandboxes WHERE %s) s
                LEFT JOIN sandbox_labels l ON l.sandbox_id = s.sandbox_id
                ORDER BY s.created_at_millis, s.sandbox_id
                """.formatted(where);
        database.sql(statement, parameters).query(collect);
        return List.copyOf(found.values());
    }

    void insert(String sandboxId, Operation operation, Sandbox.Spec spec, String envJson, long nowMillis) {
        database.update(
                """
                INSERT INTO sandboxes (sandbox_id, vm_id, tenant_id, owner_id, operation_id, name, state, template,
                                       parent_id, snapshot_id, host_id, vmm, vcpus, memory_mib, disk_mib,
                                       idle_timeout_millis, max_lifetime_millis, auto_resume, env, created_at_millis,
                                       egress_allow, secrets, api_access, network_revision)
                VALUES (?, ?, ?, ?, ?, ?, 'creating', ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 1)
                """,
                sandboxId,
                sandboxId,
                operation.tenantId(),
                operation.ticket().ownerId(),
                operation.operationId(),
                spec.name(),
                spec.template(),
                spec.parentId(),
                spec.snapshotId(),
                spec.hostId(),
                spec.vmm(),
                spec.size().getVcpus(),
                spec.size().getMemoryMib(),
                spec.size().getDiskMib(),
                spec.timers().idleTimeoutMillis(),
                spec.timers().maxLifetimeMillis(),
                spec.timers().autoResume(),
                envJson,
                nowMillis,
                NetworkColumns.egressAllowOf(spec.network()),
                NetworkColumns.secretsOf(spec.network()),
                spec.network().apiAccess());
        insertLabels(operation.tenantId(), sandboxId, spec.labels());
    }

    void insertLabels(String tenantId, String sandboxId, Map<String, String> labels) {
        labels.forEach((key, value) -> database.update(
                "INSERT INTO sandbox_labels (sandbox_id, tenant_id, label_key, label_value) VALUES (?, ?, ?, ?)",
                sandboxId,
                tenantId,
                key,
                value));
    }

    private static Sandbox withoutLabels(ResultSet row) throws SQLException {
        return new Sandbox(
                row.getString("sandbox_id"),
                row.getString("tenant_id"),
                Columns.word(row, "state", Sandbox.State.class),
                row.getString("reason"),
                new Sandbox.Spec(
                        row.getString("name"),
                        row.getString("template"),
                        row.getString("parent_id"),
                        row.getString("snapshot_id"),
                        row.getString("host_id"),
                        row.getString("vmm"),
                        Columns.size(row),
                        new TreeMap<>(),
                        Columns.timers(row),
                        NetworkColumns.read(row, row.getString("sandbox_id"))),
                row.getLong("network_revision"),
                Instant.ofEpochMilli(row.getLong("created_at_millis")),
                row.getString("owner_id"),
                new Sandbox.Machine(
                        row.getString("vm_id"),
                        row.getString("next_vm_id"),
                        row.getInt("later_vm_count"),
                        row.getInt("reset_count"),
                        row.getString("holder_id"),
                        row.getString("pause_snapshot_id"),
                        row.getBoolean("dozing"),
                        row.getBoolean("moving")));
    }
}
