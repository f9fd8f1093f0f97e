package dev.ramet.activities.catalog;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.identity.Ids;
import dev.ramet.workflows.Problem;
import dev.ramet.workflows.ProblemCode;
import java.time.Duration;
import java.time.InstantSource;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.springframework.jdbc.core.ResultSetExtractor;

/** The operation rows. Each change is one transaction with what it concerns, and is safe to repeat. */
public final class Operations {
    /** How long a finished operation, and with it its idempotency key, is remembered. */
    public static final Duration RETENTION = Duration.ofDays(7);

    private static final int PRUNE_BATCH_ROWS = 1000;

    private final Database database;
    private final OperationRows rows;
    private final Sandboxes sandboxes;
    private final Snapshots snapshots;
    private final Transitions transitions;
    private final Networks networks;
    private final Quotas quotas;
    private final InstantSource clock;

    Operations(
            Database database,
            Sandboxes sandboxes,
            Snapshots snapshots,
            Transitions transitions,
            Networks networks,
            Quotas quotas,
            InstantSource clock) {
        this.database = database;
        this.rows = new OperationRows(database, clock);
        this.sandboxes = sandboxes;
        this.snapshots = snapshots;
        this.transitions = transitions;
        this.networks = networks;
        this.quotas = quotas;
        this.clock = clock;
    }

    public Operation get(String tenantId, String operationId) {
        return rows.select("tenant_id = ? AND operation_id = ?", tenantId, operationId).stream()
                .findFirst()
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
        Optional<Operation> earlier =
                rows.select("tenant_id = ? AND key_digest = ?", ticket.tenantId(), ticket.keyDigest()).stream()
                        .findFirst();
        if (earlier.isPresent() && !earlier.get().ticket().equals(ticket)) {
            throw new ProblemException(
                    ProblemCode.CONFLICT, "This idempotency key was used for a different request. Use a new key.");
        }
        return earlier;
    }

    /** The next few, by id, of the unfinished operations that a workflow began at least this long ago. */
    public List<Operation> unfinished(Duration minAge, String afterOperationId, int limit) {
        return rows.select("""
                state = 'running' AND owner_id IS NULL AND created_at_millis <= ? AND operation_id > ? ORDER BY operation_id LIMIT ?
                """, clock.millis() - minAge.toMillis(), afterOperationId, limit);
    }

    public Set<String> capturesOfUnfinishedForks() {
        Set<String> captureIds = new HashSet<>();
        rows.select("state = 'running' AND kind = 'fork'")
                .forEach(fork -> captureIds.add(Ids.capture(fork.tenantId(), fork.operationId())));
        return captureIds;
    }

    /** A capture's id does not give its fork's, so this searches from the newest fork back until it has found all. */
    public Set<String> capturesOfFinishedForks(Set<String> among) {
        Set<String> found = new HashSet<>();
        ResultSetExtractor<Set<String>> search = forks -> {
            while (found.size() < among.size() && forks.next()) {
                String captureId = Ids.capture(forks.getString("tenant_id"), forks.getString("operation_id"));
                if (among.contains(captureId)) {
                    found.add(captureId);
                }
            }
            return found;
        };
        return database.scan(search, """
                SELECT tenant_id, operation_id FROM operations
                WHERE finished_at_millis IS NOT NULL AND kind = 'fork' ORDER BY finished_at_millis DESC
                """);
    }

    /** Records the operation with its new sandboxes, its pin or its tombstone, unless its key has one already. */
    public Operation begin(Ticket ticket, Plan plan, String workflowId) {
        return database.write(() -> findByKey(ticket)
                .orElseGet(() -> rows.reread(
                        switch (plan) {
                            case Plan.Make make -> beginMaking(ticket, workflowId, make);
                            case Plan.Change change ->
                                transitions.takeTurn(
                                        pinning(insertFor(change.sandbox(), ticket, workflowId, change.details())));
                            case Plan.Update update -> {
                                Operation operation =
                                        insertFor(update.sandbox(), ticket, workflowId, Operation.Details.NONE);
                                sandboxes.update(update);
                                if (update.network().changesAnything()) {
                                    networks.change(update.sandbox(), update.network());
                                }
                                rows.markSucceeded(operation);
                                yield operation;
                            }
                            case Plan.Destroy(Sandbox sandbox) -> {
                                Operation operation = insertFor(sandbox, ticket, workflowId, Operation.Details.NONE);
                                sandboxes.markDestroyed(sandbox.sandboxId(), operation.operationId());
                                yield operation;
                            }
                            case Plan.DeleteSnapshot(Snapshot snapshot) -> {
                                var details = Operation.Details.using(snapshot.snapshotId(), false);
                                Operation operation = rows.insert(
                                        ticket, workflowId, snapshot.spec().hostId(), null, 0, details);
                                snapshots.drop(snapshot.snapshotId(), operation.operationId());
                                yield operation;
                            }
                        })));
    }

    /** Records success, and makes all of the operation's new sandboxes running at once. The first outcome stands. */
    public Operation commit(String tenantId, String operationId) {
        return database.write(() -> {
            Operation operation = get(tenantId, operationId);
            if (operation.finished()) {
                return operation;
            }
            if (operation.kind().makesSandboxes()) {
                sandboxes.markRunning(operation);
                snapshots.drop(operation.ownSnapshotId(), operationId);
            }
            rows.markSucceeded(operation);
            return rows.reread(operation);
        });
    }

    /** Records failure and takes back what the operation began, unless it has taken effect or has an outcome. */
    public Operation abort(String tenantId, String operationId, Problem problem) {
        return database.write(() -> {
            Operation operation = get(tenantId, operationId);
            if (!operation.undecided()) {
                return operation;
            }
            sandboxes.markUndone(operation);
            transitions.takeBack(operation);
            rows.markFailed(operation, problem);
            return rows.reread(operation);
        });
    }

    /**
     * Forgets operations that finished more than {@link #RETENTION} ago, in batches that keep no writer waiting. An
     * owner's keys last for as long as it may use them.
     */
    public void prune() {
        long cutoffMillis = clock.millis() - RETENTION.toMillis();
        int pruned;
        do {
            pruned = database.update("""
                    DELETE FROM operations WHERE operation_id IN
                        (SELECT operation_id FROM operations o
                         WHERE finished_at_millis < ?
                           AND (owner_id IS NULL OR EXISTS (SELECT 1 FROM closed_owners c
                                                            WHERE c.tenant_id = o.tenant_id AND c.owner_id = o.owner_id))
                         LIMIT ?)
                    """, cutoffMillis, PRUNE_BATCH_ROWS);
        } while (pruned == PRUNE_BATCH_ROWS);
    }

    private Operation beginMaking(Ticket ticket, String workflowId, Plan.Make make) {
        quotas.requireRoom(ticket.tenantId(), make);
        Sandbox.Spec spec = make.spec();
        Operation operation =
                rows.insert(ticket, workflowId, spec.hostId(), spec.parentId(), make.count(), make.details());
        sandboxes.insert(pinning(operation), spec.with(networks.settle(operation, make)), make.env());
        return operation;
    }

    private Operation insertFor(Sandbox target, Ticket ticket, String workflowId, Operation.Details details) {
        return rows.insert(ticket, workflowId, target.spec().hostId(), target.sandboxId(), 1, details);
    }

    private Operation pinning(Operation operation) {
        String sourceId = operation.details().snapshotId();
        if (sourceId != null) {
            snapshots.share(Snapshots.Identity.pinOf(operation), sourceId);
        }
        return operation;
    }
}
