package dev.ramet.activities.evaluation.records;

import dev.ramet.activities.owned.OwnedSandboxes.Owner;
import dev.ramet.activities.worker.WorkflowChain;
import dev.ramet.workflows.Problem;
import dev.ramet.workflows.evaluation.EvaluationActivities.Ending;
import dev.ramet.workflows.evaluation.EvaluationActivities.EvaluationRef;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * An evaluation as the catalog has it.
 *
 * @param claimed whether its workflow has been seen to run
 * @param captureId the snapshot that the candidates are forked from
 * @param stopped no candidate's result counts any more
 * @param ending the state that follows the clean-up, once that is decided
 */
public record Evaluation(
        String evaluationId,
        String tenantId,
        WorkflowChain workflow,
        boolean claimed,
        State state,
        String sourceId,
        Definition definition,
        int candidateCount,
        int finishedCount,
        @Nullable String captureId,
        @Nullable Baseline baseline,
        @Nullable Leader leader,
        boolean stopped,
        boolean timedOut,
        @Nullable Ending ending,
        @Nullable Problem problem,
        Instant createdAt,
        @Nullable Instant startedAt,
        @Nullable Instant finishedAt) {

    public enum State {
        STARTING,
        RUNNING,
        COMPLETED,
        CANCELLED,
        FAILED
    }

    /** The best candidate so far, and its snapshot. */
    public record Leader(int index, String name, @Nullable Double score, String snapshotId) {}

    public EvaluationRef reference() {
        return new EvaluationRef(tenantId, evaluationId);
    }

    public Owner owner() {
        return new Owner(tenantId, evaluationId);
    }

    public boolean ended() {
        return finishedAt != null;
    }

    public @Nullable Leader winner() {
        return state == State.COMPLETED ? leader : null;
    }

    public boolean isLedBy(int index) {
        return leader != null && leader.index() == index;
    }

    /** Whether a finished candidate's sandbox is to stay, as things stand. */
    public boolean keeps(Candidate candidate) {
        return candidate.holding() != Candidate.Holding.RELEASED
                && switch (definition.keep()) {
                    case ALL -> true;
                    case WINNER -> isLedBy(candidate.index());
                    case NONE -> false;
                };
    }

    /** The sandbox that has become the user's, if one has. */
    public @Nullable String keptSandboxOf(Candidate candidate) {
        return state == State.COMPLETED && keeps(candidate) ? candidate.sandboxId() : null;
    }

    /** A leader is only ever replaced by a better one, so a candidate that would not lead now never will. */
    public boolean wouldBeLedBy(int index, Verdict verdict) {
        if (stopped
                || verdict.status() != Candidate.Status.PASSED
                || definition.strategy() == Definition.Strategy.ALL) {
            return false;
        }
        if (leader == null) {
            return true;
        }
        double own = cost(verdict.score());
        double best = cost(leader.score());
        return own < best || (own == best && index < leader.index());
    }

    private double cost(@Nullable Double score) {
        return score == null ? 0 : score * definition.strategy().direction();
    }
}
