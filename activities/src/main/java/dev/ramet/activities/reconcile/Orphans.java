package dev.ramet.activities.reconcile;

import dev.ramet.activities.catalog.Operation;
import dev.ramet.activities.catalog.Operations;
import dev.ramet.activities.lifecycle.Cleaner;
import dev.ramet.activities.worker.TemporalWorker;
import java.time.Duration;
import java.util.List;

/** Ends the operations whose workflows were terminated or timed out, and so recorded nothing. */
public final class Orphans {
    /** Most operations are over by then, and Temporal is never asked about them. */
    private static final Duration MIN_AGE = Duration.ofSeconds(2);

    private static final int OPERATIONS_A_ROUND = 50;

    private final Operations operations;
    private final TemporalWorker temporal;
    private final Cleaner cleaner;
    private final Chores cleanUps = new Chores("Cleaning up after operation");
    private String lastOperationId = "";

    public Orphans(Operations operations, TemporalWorker temporal, Cleaner cleaner) {
        this.operations = operations;
        this.temporal = temporal;
        this.cleaner = cleaner;
    }

    /** Looks at the next few unfinished operations. For one thread only. */
    public void reapSome() {
        List<Operation> unfinished = operations.unfinished(MIN_AGE, lastOperationId, OPERATIONS_A_ROUND);
        lastOperationId = unfinished.size() < OPERATIONS_A_ROUND
                ? ""
                : unfinished.getLast().operationId();
        unfinished.forEach(this::reapIfOrphaned);
    }

    /** Returns the operation as it is now: an orphan has failed, or is finished in the background. */
    public Operation reapIfOrphaned(Operation operation) {
        if (operation.finished() || temporal.isRunning(operation.workflowId())) {
            return operation;
        }
        Operation decided = cleaner.abandon(operations.get(operation.tenantId(), operation.operationId()));
        cleanUps.start(decided.operationId(), () -> {
            if (decided.kind() == Operation.Kind.FORK) {
                cleaner.releaseCapture(decided);
            }
            cleaner.conclude(decided);
        });
        return decided;
    }
}
