package dev.ramet.activities.evaluation;

import static java.util.Objects.requireNonNull;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.evaluation.records.Candidate;
import dev.ramet.activities.evaluation.records.CandidateLedger;
import dev.ramet.activities.evaluation.records.Definition;
import dev.ramet.activities.evaluation.records.Evaluation;
import dev.ramet.activities.evaluation.records.Ledger;
import dev.ramet.activities.owned.OwnedSandboxes;
import dev.ramet.workflows.ProblemCode;
import dev.ramet.workflows.evaluation.EvaluationActivities.EvaluationRef;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What an evaluation gives up when the host is full, so that it never waits for room that it holds itself. */
final class Room {
    /** A shortage that passes by itself should not cost the user a kept sandbox. */
    private static final Duration PATIENCE = Duration.ofMinutes(1);

    private final Ledger ledger;
    private final CandidateLedger standings;
    private final OwnedSandboxes owned;

    Room(Ledger ledger, CandidateLedger standings, OwnedSandboxes owned) {
        this.ledger = ledger;
        this.standings = standings;
        this.owned = owned;
    }

    /** Frees at most one sandbox. The caller then tries again. */
    void make(EvaluationRef reference, String shortage) {
        Evaluation evaluation = ledger.evaluations().get(reference);
        Evaluation.Leader leader = evaluation.leader();
        try {
            if (evaluation.definition().keep() == Definition.Keep.ALL) {
                shrinkKept(evaluation, shortage);
            } else if (leader != null && !ledger.candidates().anyIsRunning(evaluation.evaluationId())) {
                // It comes back from its snapshot, if it wins.
                release(evaluation, ledger.candidates().get(evaluation.evaluationId(), leader.index()), null);
            }
        } catch (ProblemException refusal) {
            throw Contest.again(refusal.problem().detail());
        }
    }

    private void shrinkKept(Evaluation evaluation, String shortage) {
        List<Candidate> kept = ledger.candidates().holding(evaluation.evaluationId());
        Optional<Candidate> live = kept.stream()
                .filter(candidate -> candidate.holding() == Candidate.Holding.LIVE)
                .filter(candidate -> !evaluation.stopped() || !evaluation.isLedBy(candidate.index()))
                .findFirst();
        // A paused sandbox holds only disk, and the host's reason is all that says what it lacks.
        boolean diskIsFull = live.isPresent() ? !pause(evaluation, live.get()) : shortage.contains("disk");
        if (diskIsFull && ledger.events().silence(evaluation).compareTo(PATIENCE) >= 0) {
            kept.stream()
                    .filter(candidate -> !evaluation.isLedBy(candidate.index()))
                    .findFirst()
                    .ifPresent(
                            loser -> release(evaluation, loser, "its sandbox was not kept: the host's disk was full"));
        }
    }

    /** False if there is no room for that either. */
    private boolean pause(Evaluation evaluation, Candidate candidate) {
        try {
            owned.pause(evaluation.owner(), requireNonNull(candidate.sandboxId()));
            standings.notePaused(evaluation.reference(), candidate);
            return true;
        } catch (ProblemException refusal) {
            if (refusal.code() != ProblemCode.CAPACITY_EXCEEDED) {
                throw refusal;
            }
            return false;
        }
    }

    private void release(Evaluation evaluation, Candidate read, @Nullable String reason) {
        Candidate candidate = standings.release(evaluation.reference(), read, reason);
        if (candidate.holding() == Candidate.Holding.RELEASED && candidate.sandboxId() != null) {
            owned.destroy(evaluation.owner(), candidate.sandboxId());
        }
    }
}
