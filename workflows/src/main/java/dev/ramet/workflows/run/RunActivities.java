package dev.ramet.workflows.run;

import dev.ramet.workflows.Payload;
import dev.ramet.workflows.Problem;
import io.temporal.activity.ActivityInterface;
import org.jspecify.annotations.Nullable;

/**
 * The work of a run. The catalog holds its steps and says what is next, so each of these first looks whether it is
 * still due, and may run again at any time, even beside its successor.
 */
@ActivityInterface(namePrefix = "ramet.")
public interface RunActivities {
    RunRef admitRun(CheckpointedRun.Request request, String firstExecutionId);

    /** Queues the step, unless its key is known. Does not wait for it. */
    CheckpointedRun.StepOutcome submitRunStep(RunRef run, CheckpointedRun.StepInput input);

    CheckpointedRun.StepOutcome readRunStep(RunRef run, int index);

    void requestRunFinish(RunRef run);

    void requestRunCancel(RunRef run);

    void requestRunFailure(RunRef run, Problem problem);

    /** Makes the sandbox and the first checkpoint. */
    Progress startRun(RunRef run);

    /** Runs, checkpoints and records the next step. One that takes long is left running, for {@link #awaitRunStep}. */
    Progress tryRunStep(RunRef run);

    /** As {@link #tryRunStep}, however long it takes. */
    Progress awaitRunStep(RunRef run);

    /** Rolls the sandbox back to the newest checkpoint that works. */
    Progress recoverRun(RunRef run);

    /** Makes the last checkpoint. */
    Progress sealRun(RunRef run);

    /** Removes what the run must not leave, and gives it its final state. */
    Outcome closeRun(RunRef run);

    @Payload
    record RunRef(String tenantId, String ownerId) {}

    enum Next {
        START,
        STEP,
        LONG_STEP,
        RECOVER,
        WAIT,
        SEAL,
        CLOSE
    }

    /** {@code doneCount} steps have an outcome. */
    @Payload
    record Progress(Next next, int doneCount) {}

    /** {@code problem} is null if the run has finished. */
    @Payload
    record Outcome(CheckpointedRun.Result result, @Nullable Problem problem) {}
}
