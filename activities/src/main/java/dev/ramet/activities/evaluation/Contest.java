package dev.ramet.activities.evaluation;

import static java.util.Objects.requireNonNull;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.artifact.Artifacts;
import dev.ramet.activities.catalog.Sandbox;
import dev.ramet.activities.catalog.Sandboxes;
import dev.ramet.activities.evaluation.records.Candidate;
import dev.ramet.activities.evaluation.records.CandidateLedger;
import dev.ramet.activities.evaluation.records.Evaluation;
import dev.ramet.activities.evaluation.records.Ledger;
import dev.ramet.activities.evaluation.records.Verdict;
import dev.ramet.activities.evaluation.trial.Trial;
import dev.ramet.activities.evaluation.trial.Workspaces;
import dev.ramet.activities.owned.OwnedSandboxes;
import dev.ramet.proto.phase.Phase;
import dev.ramet.workflows.ProblemCode;
import dev.ramet.workflows.evaluation.EvaluationActivities.EvaluationRef;
import dev.ramet.workflows.evaluation.EvaluationActivities.Tried;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Takes one candidate from its fork to its recorded result, from wherever the catalog says that it has got to. */
public final class Contest {
    static final int MAX_ATTEMPTS = 10;

    private final Ledger ledger;
    private final CandidateLedger standings;
    private final OwnedSandboxes owned;
    private final Sandboxes sandboxes;
    private final Workspaces workspaces;
    private final Artifacts artifacts;
    private final Room room;

    public Contest(
            Ledger ledger,
            CandidateLedger standings,
            OwnedSandboxes owned,
            Sandboxes sandboxes,
            Workspaces workspaces,
            Artifacts artifacts,
            Room room) {
        this.ledger = ledger;
        this.standings = standings;
        this.owned = owned;
        this.sandboxes = sandboxes;
        this.workspaces = workspaces;
        this.artifacts = artifacts;
        this.room = room;
    }

    /** Throws as unavailable whenever it has to wait, or to start over in another sandbox. */
    Tried tryCandidate(EvaluationRef reference, int index) {
        Evaluation evaluation = ledger.evaluations().get(reference);
        if (evaluation.stopped()) {
            return new Tried(true);
        }
        Candidate candidate = ledger.candidates().get(reference.evaluationId(), index);
        if (!candidate.status().finished()) {
            try {
                attempt(evaluation, candidate);
            } catch (ProblemException failure) {
                onFailure(reference, candidate, failure);
            }
        }
        return new Tried(removeLosers(reference, index));
    }

    private void attempt(Evaluation evaluation, Candidate read) {
        Candidate.Inputs inputs = ledger.candidates().inputsOf(evaluation.evaluationId(), read.index());
        String sandboxId = read.sandboxId() == null ? fork(evaluation, read, inputs) : read.sandboxId();
        Candidate candidate = standings.begin(evaluation.reference(), read, sandboxId);
        if (candidate.status().finished() || !sandboxId.equals(candidate.sandboxId())) {
            // Stopped during the fork, whose room the winner may need.
            if (candidate.sandboxId() == null) {
                owned.destroy(evaluation.owner(), sandboxId);
            }
            return;
        }
        Phase.CANDIDATE_STARTED.reach();
        Trial trial = new Trial(workspaces.of(owned.awake(evaluation.owner(), sandboxId)), artifacts, evaluation);
        Verdict verdict = trial.run(inputs, baseline -> ledger.noteBaseline(evaluation, baseline));
        Phase.CANDIDATE_JUDGED.reach();
        record(evaluation.reference(), candidate, sandboxId, verdict, trial.outputs());
    }

    private String fork(Evaluation evaluation, Candidate candidate, Candidate.Inputs inputs) {
        if (candidate.lostSandboxId() != null) {
            owned.destroy(evaluation.owner(), candidate.lostSandboxId());
        }
        Map<String, String> labels =
                Map.of("ramet.evaluation", evaluation.evaluationId(), "ramet.candidate", candidate.name());
        return owned.restore(
                        evaluation.owner(),
                        key("fork", candidate),
                        requireNonNull(evaluation.captureId()),
                        new OwnedSandboxes.Options(
                                inputs.env(), labels, evaluation.definition().network()))
                .sandboxId();
    }

    /** The snapshot comes first, so that no recorded leader depends on its VM. */
    private void record(
            EvaluationRef reference,
            Candidate candidate,
            String sandboxId,
            Verdict verdict,
            Candidate.Outputs outputs) {
        Evaluation evaluation = ledger.evaluations().get(reference);
        String snapshotId = null;
        if (evaluation.wouldBeLedBy(candidate.index(), verdict)) {
            snapshotId = owned.capture(evaluation.owner(), key("lead", candidate), sandboxId, false);
            Phase.WINNER_SAVED.reach();
        }
        standings.record(reference, candidate, verdict, outputs, snapshotId);
    }

    /** Returns if the candidate has finished after all. */
    private void onFailure(EvaluationRef reference, Candidate read, ProblemException failure) {
        Candidate candidate = ledger.candidates().get(reference.evaluationId(), read.index());
        String cause = failure.problem().detail();
        if (candidate.status().finished() || candidate.losses() != read.losses()) {
            return;
        }
        if (wasDestroyed(candidate)) {
            giveUp(reference, candidate, "its sandbox was destroyed while it ran");
        } else if (failure.code() == ProblemCode.CAPACITY_EXCEEDED) {
            room.make(reference);
            throw again(cause);
        } else if (failure.code() == ProblemCode.QUOTA_EXCEEDED) {
            // It is no fault of the candidate's, so if waiting cannot help, the whole evaluation fails.
            throw room.makeWithinQuota(reference) ? again(cause) : failure;
        } else if (failure.code() == ProblemCode.UNAVAILABLE || failure.code() == ProblemCode.SANDBOX_PAUSED) {
            throw again(cause);
        } else if (!meansLoss(failure)) {
            giveUp(reference, candidate, cause);
        } else if (candidate.losses() + 1 >= MAX_ATTEMPTS) {
            giveUp(reference, candidate, "its sandbox was lost %d times. %s".formatted(MAX_ATTEMPTS, cause));
        } else {
            standings.lose(reference, candidate, cause);
            throw again(cause);
        }
    }

    private void giveUp(EvaluationRef reference, Candidate candidate, String reason) {
        Candidate recorded =
                standings.record(reference, candidate, Verdict.error(reason), Candidate.Outputs.NONE, null);
        if (recorded.status() == Candidate.Status.ERROR) {
            standings.release(reference, recorded, null);
        }
    }

    /** Returns whether the evaluation has stopped, in which case its ending removes them. */
    private boolean removeLosers(EvaluationRef reference, int index) {
        // The candidate is read first: one that has finished by then and does not lead afterwards never will.
        Candidate candidate = ledger.candidates().get(reference.evaluationId(), index);
        Evaluation evaluation = ledger.evaluations().get(reference);
        if (evaluation.stopped()) {
            return true;
        }
        if (!candidate.status().finished()) {
            throw again("Another worker has moved the candidate to a new sandbox.");
        }
        try {
            removeUnlessKept(evaluation, candidate);
            if (candidate.deposedIndex() != null) {
                removeUnlessKept(
                        evaluation, ledger.candidates().get(reference.evaluationId(), candidate.deposedIndex()));
            }
            return false;
        } catch (ProblemException refusal) {
            throw again(refusal.problem().detail());
        }
    }

    private void removeUnlessKept(Evaluation evaluation, Candidate candidate) {
        if (candidate.status() == Candidate.Status.PASSED && !evaluation.isLedBy(candidate.index())) {
            owned.discardCapture(evaluation.owner(), key("lead", candidate));
        }
        if (candidate.sandboxId() != null && !evaluation.keeps(candidate)) {
            owned.destroy(evaluation.owner(), candidate.sandboxId());
        }
    }

    private boolean wasDestroyed(Candidate candidate) {
        return Optional.ofNullable(candidate.sandboxId())
                .flatMap(sandboxes::find)
                .filter(sandbox -> sandbox.state() == Sandbox.State.DESTROYED)
                .isPresent();
    }

    /** A process that is not found went with its VM, as when the sandbox was rolled back. */
    static boolean meansLoss(ProblemException failure) {
        return Set.of(
                        ProblemCode.SANDBOX_FAILED,
                        ProblemCode.SANDBOX_NOT_FOUND,
                        ProblemCode.NOT_FOUND,
                        ProblemCode.INTERNAL)
                .contains(failure.code());
    }

    /** Has Temporal try the activity again shortly. Meanwhile it holds no slot, and adds no history. */
    static ProblemException again(String cause) {
        return new ProblemException(ProblemCode.UNAVAILABLE, cause);
    }

    static String key(String purpose, Candidate candidate) {
        return purpose + "/" + candidate.index() + "/" + candidate.losses();
    }
}
