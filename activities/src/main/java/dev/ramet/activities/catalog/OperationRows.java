package dev.ramet.activities.catalog;

import dev.ramet.activities.identity.Ids;
import dev.ramet.workflows.Problem;
import dev.ramet.workflows.ProblemCode;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.InstantSource;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** How an {@link Operation} is stored. */
final class OperationRows {
    private final Database database;
    private final InstantSource clock;

    OperationRows(Database database, InstantSource clock) {
        this.database = database;
        this.clock = clock;
    }

    List<Operation> select(String where, @Nullable Object... parameters) {
        return database.sql("SELECT * FROM operations WHERE " + where, parameters)
                .query((row, _) -> operation(row))
                .list();
    }

    Operation reread(Operation operation) {
        return select("operation_id = ?", operation.operationId()).getFirst();
    }

    Operation insert(
            Ticket ticket,
            String workflowId,
            String hostId,
            @Nullable String targetId,
            int count,
            Operation.Details details) {
        String operationId = Ids.newOperation();
        database.update(
                """
                INSERT INTO operations (operation_id, tenant_id, kind, key_digest, request_digest, workflow_id, host_id,
                                        target_id, requester_id, owner_id, sandbox_count, snapshot_id, snapshot_name,
                                        unlisted, disk_only, if_idle, state, created_at_millis)
                VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 'running', ?)
                """,
                operationId,
                ticket.tenantId(),
                ticket.kind().wireName(),
                ticket.keyDigest(),
                ticket.requestDigest(),
                workflowId,
                hostId,
                targetId,
                ticket.requesterId(),
                ticket.ownerId(),
                count,
                details.snapshotId(),
                details.snapshotName(),
                details.unlisted(),
                details.diskOnly(),
                details.ifIdle(),
                clock.millis());
        return select("operation_id = ?", operationId).getFirst();
    }

    void markEffective(Operation operation, @Nullable String oldVmId) {
        database.update(
                "UPDATE operations SET effective = TRUE, old_vm_id = ? WHERE operation_id = ?",
                oldVmId,
                operation.operationId());
    }

    void markSucceeded(Operation operation) {
        database.update(
                "UPDATE operations SET state = 'succeeded', finished_at_millis = ? WHERE operation_id = ?",
                clock.millis(),
                operation.operationId());
    }

    void markFailed(Operation operation, Problem problem) {
        database.update("""
                UPDATE operations SET state = 'failed', finished_at_millis = ?, problem_code = ?, problem_detail = ?
                WHERE operation_id = ?
                """, clock.millis(), problem.code().wireName(), problem.detail(), operation.operationId());
    }

    private static Operation operation(ResultSet row) throws SQLException {
        String problemCode = row.getString("problem_code");
        return new Operation(
                row.getString("operation_id"),
                new Ticket(
                        row.getString("tenant_id"),
                        Columns.word(row, "kind", Operation.Kind.class),
                        row.getString("key_digest"),
                        row.getString("request_digest"),
                        row.getString("requester_id"),
                        row.getString("owner_id")),
                row.getString("workflow_id"),
                row.getString("host_id"),
                row.getString("target_id"),
                row.getInt("sandbox_count"),
                new Operation.Details(
                        row.getString("snapshot_id"),
                        row.getString("snapshot_name"),
                        row.getBoolean("unlisted"),
                        row.getBoolean("disk_only"),
                        row.getBoolean("if_idle")),
                Columns.word(row, "state", Operation.State.class),
                problemCode == null
                        ? null
                        : new Problem(ProblemCode.fromWireName(problemCode), row.getString("problem_detail")),
                row.getBoolean("effective"),
                row.getString("new_vm_id"),
                row.getString("old_vm_id"));
    }
}
