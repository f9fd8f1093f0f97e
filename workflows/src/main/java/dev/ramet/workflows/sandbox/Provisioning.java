package dev.ramet.workflows.sandbox;

import dev.ramet.workflows.Problem;
import dev.ramet.workflows.ProblemCode;
import dev.ramet.workflows.Steps;
import dev.ramet.workflows.sandbox.SandboxActivities.Admitted;
import dev.ramet.workflows.sandbox.SandboxActivities.Batch;
import dev.ramet.workflows.sandbox.SandboxActivities.OperationRef;
import dev.ramet.workflows.sandbox.SandboxActivities.Outcome;
import io.temporal.workflow.CancellationScope;
import java.util.ArrayList;
import java.util.List;

/** What create, fork and restore share: bringing an admitted operation's sandboxes to life, all of them or none. */
public final class Provisioning {
    private static final int BATCH_SIZE = 32;

    private final Steps<SandboxActivities> steps;
    private final Admitted admitted;
    private final OperationRef operation;

    public Provisioning(Steps<SandboxActivities> steps, Admitted admitted) {
        this.steps = steps;
        this.admitted = admitted;
        this.operation = admitted.operation();
    }

    /**
     * Runs the work and commits it, or records why not and removes every sandbox from the host. The undo covers all
     * that admission named, so it needs no account of how far the work got. It also runs for a replayed failure, whose
     * first undo a crash may have cut short.
     */
    public Outcome allOrNothing(Runnable work) {
        Outcome outcome = admitted.outcome() == null ? attempt(work) : admitted.outcome();
        if (outcome.problem() != null) {
            batches().forEach(batch -> steps.insist(activities -> activities.removeFromHost(operation, batch)));
        }
        return outcome;
    }

    public Reservation reserve() {
        return Reservation.await(steps, admitted);
    }

    public void restoreCapture(String captureId) {
        batches().forEach(batch -> restore(captureId, batch));
    }

    public void restoreSnapshot(String snapshotId, Reservation reservation) {
        batches().forEach(batch -> reservation.loadSnapshot(() -> restore(snapshotId, batch)));
    }

    public static List<String> sandboxIdsOrThrow(Outcome outcome) {
        if (outcome.problem() != null) {
            throw outcome.problem().toFailure();
        }
        return outcome.sandboxIds();
    }

    /** Failure is recorded before anything is removed: only the catalog knows whether a commit got through. */
    private Outcome attempt(Runnable work) {
        try {
            work.run();
            return steps.get(activities -> activities.commit(operation));
        } catch (RuntimeException failure) {
            Problem problem = finalProblem(failure);
            return steps.insistOnGetting(activities -> activities.abort(operation, problem));
        }
    }

    /** What to record of an operation that this failure has ended. */
    public static Problem finalProblem(RuntimeException failure) {
        if (CancellationScope.current().isCancelRequested()) {
            return new Problem(ProblemCode.CONFLICT, "The operation was cancelled and undone.");
        }
        Problem problem = Problem.of(failure);
        if (problem.code() != ProblemCode.UNAVAILABLE) {
            return problem;
        }
        // Clients retry "unavailable" under the same key, which would replay this outcome for ever.
        return new Problem(
                ProblemCode.INTERNAL,
                "Gave up after %d attempts, and undid the operation%s. %s"
                        .formatted(Steps.MAX_ATTEMPTS, Problem.NEW_KEY_ADVICE, problem.detail()));
    }

    private void restore(String sourceId, Batch batch) {
        steps.run(activities -> activities.restore(operation, sourceId, batch));
    }

    private List<Batch> batches() {
        List<Batch> batches = new ArrayList<>();
        for (int first = 0; first < admitted.count(); first += BATCH_SIZE) {
            batches.add(new Batch(first, Math.min(BATCH_SIZE, admitted.count() - first)));
        }
        return batches;
    }
}
