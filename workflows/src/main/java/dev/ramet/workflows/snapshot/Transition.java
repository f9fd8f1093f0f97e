package dev.ramet.workflows.snapshot;

import dev.ramet.workflows.Problem;
import dev.ramet.workflows.ProblemCode;
import dev.ramet.workflows.Steps;
import dev.ramet.workflows.sandbox.Patience;
import dev.ramet.workflows.sandbox.Provisioning;
import dev.ramet.workflows.sandbox.Reservation;
import dev.ramet.workflows.sandbox.SandboxActivities;
import dev.ramet.workflows.sandbox.SandboxActivities.Admitted;
import dev.ramet.workflows.sandbox.SandboxActivities.OperationRef;
import dev.ramet.workflows.snapshot.SnapshotActivities.Conclusion;
import dev.ramet.workflows.snapshot.SnapshotActivities.Turn;
import java.time.Duration;
import java.util.function.Function;

/** One change to something that exists. It takes effect in one transaction, or leaves everything as it was. */
final class Transition {
    private static final Duration LONGEST_WAIT_FOR_TURN = Duration.ofHours(1);

    private final Steps<SnapshotActivities> steps = new Steps<>(SnapshotActivities.class);
    private final Admitted admitted;
    private final OperationRef operation;

    Transition(Function<SnapshotActivities, Admitted> admission) {
        admitted = steps.admit(admission);
        operation = admitted.operation();
    }

    String operationId() {
        return operation.operationId();
    }

    /** Does the work once no other operation is changing the sandbox, and concludes. */
    String inTurn(Runnable work) {
        try {
            if (admitted.outcome() == null && awaitTurn()) {
                work.run();
            }
        } catch (RuntimeException failure) {
            Problem problem = Provisioning.finalProblem(failure);
            steps.insist(activities -> activities.undo(operation, problem));
        }
        return conclude();
    }

    void save() {
        long addedBytes = steps.get(activities -> activities.saveSandbox(operation));
        steps.run(activities -> activities.commitSave(operation, addedBytes));
    }

    void startVm() {
        Reservation.await(new Steps<>(SandboxActivities.class), admitted)
                .loadSnapshot(() -> steps.run(activities -> activities.replaceVm(operation)));
    }

    /** Returns the id of what was changed, or throws the recorded failure. */
    String conclude() {
        Conclusion conclusion = steps.insistOnGetting(activities -> activities.conclude(operation));
        if (conclusion.problem() != null) {
            throw conclusion.problem().toFailure();
        }
        return conclusion.subjectId();
    }

    /** False if there turns out to be nothing to do. */
    private boolean awaitTurn() {
        Patience patience = new Patience(LONGEST_WAIT_FOR_TURN.toMillis());
        do {
            Turn turn = steps.get(activities -> activities.takeTurn(operation));
            if (!turn.waiting()) {
                return turn.holding();
            }
        } while (patience.pause());
        throw new Problem(ProblemCode.CONFLICT, "Other operations kept the sandbox busy for an hour.").toFailure();
    }
}
