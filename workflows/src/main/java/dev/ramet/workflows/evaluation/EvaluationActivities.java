package dev.ramet.workflows.evaluation;

import dev.ramet.workflows.Payload;
import dev.ramet.workflows.Problem;
import io.temporal.activity.ActivityInterface;
import org.jspecify.annotations.Nullable;

/**
 * The steps of best-of-N. Any of them may run again, even after its evaluation has ended.
 *
 * <p>They name an evaluation and positions in it. Files, commands and output stay in the catalog, out of the history. A
 * step that has to wait for something other than a command fails as unavailable, so that it waits without a slot.
 */
@ActivityInterface(namePrefix = "ramet.")
public interface EvaluationActivities {
    Admitted admitEvaluation(BestOfN.Request request, String firstExecutionId);

    /** Snapshots the source, or pins it if it is a snapshot. */
    Captured captureSource(EvaluationRef evaluation);

    /**
     * Forks, runs and judges one candidate, or goes on from where that has got to. Snapshots it if it takes the lead,
     * records it, and destroys whichever can no longer win.
     */
    Tried tryCandidate(EvaluationRef evaluation, int index);

    /** Stops the unfinished candidates, and sees to it that the leader is a live sandbox. */
    void keepBest(EvaluationRef evaluation, boolean timedOut);

    /** Returns once another workflow has ended the evaluation. */
    void awaitEvaluation(EvaluationRef evaluation);

    /**
     * Records the ending, unless there is one already. Then hands over what the ending that stands keeps, and removes
     * all else.
     */
    Ended endEvaluation(EvaluationRef evaluation, Ending ending, @Nullable Problem problem);

    @Payload
    record EvaluationRef(String tenantId, String evaluationId) {}

    /** {@code joined} is true if the key's evaluation has ended, or is another workflow's to run. */
    @Payload
    record Admitted(EvaluationRef evaluation, int candidateCount, int concurrency, boolean joined) {}

    /** {@code millisLeft} is what remains of the total time, if there is a limit. */
    @Payload
    record Captured(@Nullable Long millisLeft) {}

    /** {@code decided} is true once no other candidate's result can count. */
    @Payload
    record Tried(boolean decided) {}

    enum Ending {
        COMPLETED,
        CANCELLED,
        FAILED
    }

    @Payload
    record Ended(BestOfN.Result result, @Nullable Problem problem) {}
}
