package dev.ramet.activities.owned;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.catalog.Catalog;
import dev.ramet.activities.catalog.Operation;
import dev.ramet.activities.catalog.Plan;
import dev.ramet.activities.hosts.HostClient;
import dev.ramet.activities.lifecycle.Calls;
import dev.ramet.activities.lifecycle.Cleaner;
import dev.ramet.activities.lifecycle.SandboxLifecycle;
import dev.ramet.activities.lifecycle.SnapshotLifecycle;
import dev.ramet.activities.owned.OwnedSandboxes.Owner;
import dev.ramet.workflows.Problem;
import dev.ramet.workflows.ProblemCode;
import dev.ramet.workflows.sandbox.SandboxActivities.Batch;
import dev.ramet.workflows.sandbox.SandboxActivities.OperationRef;
import dev.ramet.workflows.snapshot.SnapshotActivities.Turn;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;

/**
 * Runs an owner's operations in the calling thread, with the steps that workflows use. A key stands for a series of
 * attempts, each an operation: one that has failed was undone, so the next call begins another.
 */
public final class OwnerOperations {
    private static final Duration TURN_PATIENCE = Duration.ofSeconds(30);
    /** Attempts that may break inexplicably, as when a VM dies, before that counts as more than an outage. */
    private static final int MAX_MISHAPS = 5;

    private static final Problem SUPERSEDED =
            new Problem(ProblemCode.CONFLICT, "Its evaluation or run has moved on to something else.");

    private final Catalog catalog;
    private final SandboxLifecycle sandboxSteps;
    private final SnapshotLifecycle snapshotSteps;
    private final Cleaner cleaner;

    public OwnerOperations(
            Catalog catalog, SandboxLifecycle sandboxSteps, SnapshotLifecycle snapshotSteps, Cleaner cleaner) {
        this.catalog = catalog;
        this.sandboxSteps = sandboxSteps;
        this.snapshotSteps = snapshotSteps;
        this.cleaner = cleaner;
    }

    /** Returns the operation once it has succeeded. */
    Operation run(Owner owner, Operation.Kind kind, String key, Supplier<Plan> planner) {
        Attempts attempts = new Attempts(catalog, owner, kind, key);
        Attempts.Attempt attempt = attempts.current();
        Operation operation = attempt.operation().orElseGet(() -> {
            attempts.requireRestBefore(attempt);
            return catalog.owners().begin(attempt.ticket(), planner.get());
        });
        if (operation.undecided()) {
            work(operation).ifPresent(shortage -> {
                throw new ProblemException(
                        ProblemCode.CAPACITY_EXCEEDED, "The host has no room (%s).".formatted(shortage));
            });
        }
        Operation concluded = cleaner.conclude(reread(operation));
        Problem problem = concluded.problem();
        if (problem == null) {
            return concluded;
        }
        throw HostClient.isBucketOutage(problem)
                        || (isMishap(problem)
                                && !attempts.failedAtLeast(MAX_MISHAPS, attempt, OwnerOperations::isMishap))
                ? new ProblemException(ProblemCode.UNAVAILABLE, problem.detail())
                : new ProblemException(problem);
    }

    /** Undoes the key's operation if it is under way. Returns it if it has succeeded. */
    Optional<Operation> stop(Owner owner, Operation.Kind kind, String key) {
        return new Attempts(catalog, owner, kind, key)
                .current()
                .operation()
                .map(operation -> catalog.operations().abort(operation.tenantId(), operation.operationId(), SUPERSEDED))
                .filter(operation -> operation.problem() == null);
    }

    /** Decides the operation, unless it meets an outage or returns a shortage of room: then a repeat goes on with it. */
    private Optional<String> work(Operation operation) {
        OperationRef reference = new OperationRef(operation.tenantId(), operation.operationId());
        try {
            return operation.kind().makesSandboxes() ? make(operation, reference) : change(operation, reference);
        } catch (ProblemException refusal) {
            if (refusal.code() == ProblemCode.UNAVAILABLE) {
                throw refusal;
            }
            snapshotSteps.undo(reference, refusal.problem());
            return Optional.empty();
        }
    }

    private Optional<String> make(Operation operation, OperationRef reference) {
        String sourceId = operation.kind() == Operation.Kind.CREATE
                ? sandboxSteps.buildTemplate(reference)
                : operation.ownSnapshotId();
        return withRoom(reference, () -> {
            sandboxSteps.restore(reference, sourceId, new Batch(0, 1));
            sandboxSteps.commit(reference);
        });
    }

    private Optional<String> change(Operation operation, OperationRef reference) {
        if (!awaitTurn(operation, reference)) {
            return Optional.empty();
        }
        if (operation.kind() == Operation.Kind.SNAPSHOT || operation.kind() == Operation.Kind.PAUSE) {
            snapshotSteps.commitSave(reference, snapshotSteps.saveSandbox(reference));
            return Optional.empty();
        }
        return withRoom(reference, () -> snapshotSteps.replaceVm(reference));
    }

    private Optional<String> withRoom(OperationRef reference, Runnable start) {
        String shortage = sandboxSteps.reserve(reference).shortage();
        if (shortage == null) {
            start.run();
        }
        return Optional.ofNullable(shortage);
    }

    /** False if there turns out to be nothing to do. */
    private boolean awaitTurn(Operation operation, OperationRef reference) {
        long startNanos = System.nanoTime();
        while (true) {
            Turn turn = snapshotSteps.takeTurn(reference);
            if (!turn.waiting()) {
                return turn.holding();
            }
            supersedeOwnHolder(operation);
            Calls.pause(startNanos, TURN_PATIENCE, "Another operation is changing the sandbox.");
        }
    }

    /** An owner does one thing to a sandbox at a time, so a holder of its own is one that it has given up. */
    private void supersedeOwnHolder(Operation waiter) {
        String holderId = catalog.sandboxes().targetOf(waiter).machine().holderId();
        if (holderId == null || holderId.equals(waiter.operationId())) {
            return;
        }
        Operation holder = catalog.operations().get(waiter.tenantId(), holderId);
        if (Objects.equals(holder.ticket().ownerId(), waiter.ticket().ownerId())) {
            catalog.operations().abort(holder.tenantId(), holderId, SUPERSEDED);
        }
    }

    private Operation reread(Operation operation) {
        return catalog.operations().get(operation.tenantId(), operation.operationId());
    }

    private static boolean isMishap(Problem problem) {
        return (problem.code() == ProblemCode.INTERNAL && !HostClient.isBucketOutage(problem))
                || problem.code() == ProblemCode.CONFLICT;
    }
}
