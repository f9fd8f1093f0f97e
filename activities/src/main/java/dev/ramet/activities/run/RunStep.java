package dev.ramet.activities.run;

import dev.ramet.activities.artifact.CommandResult;
import dev.ramet.workflows.Problem;
import dev.ramet.workflows.ProblemCode;
import org.jspecify.annotations.Nullable;

/** A step as the catalog has it. {@code command} and {@code metadata} are JSON. */
public record RunStep(
        String key,
        int index,
        String command,
        String metadata,
        State state,
        @Nullable CommandResult result,
        @Nullable Problem problem,
        @Nullable String snapshotId,
        int attempts) {
    public enum State {
        QUEUED,
        RUNNING,
        DONE,
        CANCELLED,
        ERROR
    }

    public boolean ended() {
        return state != State.QUEUED && state != State.RUNNING;
    }

    /** It killed every VM that it ran in, so the run went on from the state before it. */
    boolean undone() {
        return problem != null && problem.code() == ProblemCode.SANDBOX_FAILED;
    }
}
