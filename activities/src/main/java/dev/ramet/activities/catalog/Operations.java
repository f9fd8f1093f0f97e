package dev.ramet.activities.catalog;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.identity.Ids;
import dev.ramet.workflows.Problem;
import dev.ramet.workflows.ProblemCode;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.time.InstantSource;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The operation rows. Each change is one transaction with the sandboxes that it concerns, and is safe to repeat. */
public final class Operations {
    /** How long a finished operation, and with it its idempotency key, is remembered. */
    public static final Duration RETENTION = Duration.ofDays(7);

    private static final int PRUNE_BATCH_ROWS = 1000;

    private final Database database;
    private final Sandboxes sandboxes;
    private final InstantSource clock;

    Operations(Database database, Sandboxes sandboxes, InstantSource clock) {
        this.database = database;
        this.sandboxes = sandboxes;
        this.clock = clock;
    }

    public Operation get(String tenantId, String operationId) {
        return database.sql("SELECT * FROM operations WHERE tenant_id = ? AND operation_id = ?", tenantId, operationId)
                .query((row, _) -> operation(row))
                .optional()
                .orElseThrow(() -> unknown(operationId));
    }

    public static ProblemException unknown(String operationId) {
        return new ProblemException(
                ProblemCode.NOT_FOUND,
                "There is no operation %s. Finished ones are kept for %d days."
                        .formatted(ProblemException.quote(operationId), RETENTION.toDays()));
    }

    /** The operation that holds this ticket's key. Throws if it is for another request. */
    public Optional<Operation> findByKey(Ticket ticket) {
        Optional<Operation> earlier = database.sql(
                        "SELECT * FROM operations WHERE tenant_id = ? AND key_digest = ?",
                        ticket.tenantId(),
                        ticket.keyDigest())
                .query((row, _) -> operation(row))
                .optional();
        if (earlier.isPresent() && !earlier.get().ticket().equals(ticket)) {
            throw new ProblemException(
                    ProblemCode.CONFLICT, "This idempotency key was used for a different request. Use a new key.");
        }
        return earlier;
    }

    /** Records the operation with its new sandboxes or its tombstone, unless its key has one already. */
    public Operation begin(Ticket ticket, Plan plan, String workflowId) {
        return database.write(() -> findByKey(ticket).orElseGet(() -> switch (plan) {
            case Plan.Make(int count, Sandbox.Spec spec, Map<String, String> env) -> {
                Operation operation = insert(ticket, workflowId, spec.hostId(), spec.parentId(), count);
                sandboxes.insert(operation, spec, env);
                yield operation;
            }
            case Plan.Destroy(Sandbox sandbox) -> {
                sandboxes.markDestroyed(sandbox.sandboxId());
                yield insert(ticket, workflowId, sandbox.spec().hostId(), sandbox.sandboxId(), 1);
            }
        }));
    }

    /** Makes all of the operation's new sandboxes running at once. The first outcome recorded stands. */
    public Operation commit(String tenantId, String operationId) {
        return finish(tenantId, operationId, null);
    }

    /** Makes all of the operation's new sandboxes tombstones. The first outcome recorded stands. */
    public Operation abort(String tenantId, String operationId, Problem problem) {
        return finish(tenantId, operationId, problem);
    }

    /** Forgets operations that finished more than {@link #RETENTION} ago, in batches that keep no writer waiting. */
    public void prune() {
        long cutoffMillis = clock.millis() - RETENTION.toMillis();
        int pruned;
        do {
            pruned = database.update("""
                    DELETE FROM operations WHERE operation_id IN
                        (SELECT operation_id FROM operations WHERE finished_at_millis < ? LIMIT ?)
                    """, cutoffMillis, PRUNE_BATCH_ROWS);
        } while (pruned == PRUNE_BATCH_ROWS);
    }

    private Operation finish(String tenantId, String operationId, @Nullable Problem problem) {
        return database.write(() -> {
            Operation operation = get(tenantId, operationId);
            if (operation.finished()) {
                return operation;
            }
            if (problem == null) {
                sandboxes.markRunning(operation);
                database.update(
                        "UPDATE operations SET state = 'succeeded', finished_at_millis = ? WHERE operation_id = ?",
                        clock.millis(),
                        operationId);
            } else {
                sandboxes.markUndone(operation);
                database.update("""
                        UPDATE operations SET state = 'failed', finished_at_millis = ?, problem_code = ?, problem_detail = ?
                        WHERE operation_id = ?
                        """, clock.millis(), problem.code().wireName(), problem.detail(), operationId);
            }
            return get(tenantId, operationId);
        });
    }

    private Operation insert(Ticket ticket, String workflowId, String hostId, @Nullable String targetId, int count) {
        String operationId = Ids.newOperation();
        database.update(
                """
                INSERT INTO operations (operation_id, tenant_id, kind, key_digest, request_digest, workflow_id, host_id,
                                        target_id, requester_id, sandbox_count, state, created_at_millis)
                VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 'running', ?)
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
                count,
                clock.millis());
        return new Operation(operationId, ticket, workflowId, hostId, targetId, count, Operation.State.RUNNING, null);
    }

    private static Operation operation(ResultSet row) throws SQLException {
        String problemCode = row.getString("problem_code");
        return new Operation(
                row.getString("operation_id"),
                new Ticket(
                        row.getString("tenant_id"),
                        Operation.Kind.valueOf(row.getString("kind").toUpperCase(Locale.ROOT)),
                        row.getString("key_digest"),
                        row.getString("request_digest"),
                        row.getString("requester_id")),
                row.getString("workflow_id"),
                row.getString("host_id"),
                row.getString("target_id"),
                row.getInt("sandbox_count"),
                Operation.State.valueOf(row.getString("state").toUpperCase(Locale.ROOT)),
                problemCode == null
                        ? null
                        : new Problem(ProblemCode.fromWireName(problemCode), row.getString("problem_detail")));
    }
}
