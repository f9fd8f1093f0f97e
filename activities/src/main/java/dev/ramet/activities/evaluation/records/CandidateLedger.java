package dev.ramet.activities.evaluation.records;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.artifact.Artifacts;
import dev.ramet.activities.catalog.Database;
import dev.ramet.activities.json.StrictJson;
import dev.ramet.workflows.evaluation.EvaluationActivities.EvaluationRef;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * A candidate's life in the catalog. Each change names the candidate as its caller read it, and is dropped if the
 * candidate has moved on since: so a repeated or late activity changes nothing.
 */
public final class CandidateLedger {
    private static final int MAX_REASON_CHARS = 1000;

    private final Database database;
    private final Ledger ledger;
    private final Artifacts artifacts;

    public CandidateLedger(Database database, Ledger ledger, Artifacts artifacts) {
        this.database = database;
        this.ledger = ledger;
        this.artifacts = artifacts;
    }

    /** Returns the candidate as it now is, which is in that sandbox only if it is still to run there. */
    public Candidate begin(EvaluationRef reference, Candidate read, String sandboxId) {
        return ifUnmoved(reference, read, (evaluation, candidate) -> {
            if (candidate.sandboxId() != null) {
                return;
            }
            set(
                    evaluation,
                    candidate,
                    "status = 'running', reason = NULL, attempts = attempts + 1, sandbox_id = ?, lost_sandbox_id = NULL",
                    sandboxId);
            ledger.events()
                    .append(
                            evaluation,
                            candidate.attempts() == 0 ? Events.Type.CANDIDATE_STARTED : Events.Type.CANDIDATE_RETRIED,
                            new Events.Subject(candidate.name(), "running", null, sandboxId, candidate.reason()));
        });
    }

    /** Its sandbox is gone, or never started. The next has another id. */
    public Candidate lose(EvaluationRef reference, Candidate read, String reason) {
        return ifUnmoved(
                reference,
                read,
                (evaluation, candidate) ->
                        set(evaluation, candidate, """
                        losses = losses + 1, lost_sandbox_id = COALESCE(sandbox_id, lost_sandbox_id), sandbox_id = NULL,
                        holding = 'live', reason = ?
                        """, ProblemException.abridge(reason, MAX_REASON_CHARS)));
    }

    /** With a snapshot, it takes the lead if it still beats the leader. */
    public Candidate record(
            EvaluationRef reference,
            Candidate read,
            Verdict verdict,
            Candidate.Outputs outputs,
            @Nullable String snapshotId) {
        return ifUnmoved(reference, read, (evaluation, candidate) -> {
            String status = Words.of(verdict.status());
            String reason =
                    verdict.reason() == null ? null : ProblemException.abridge(verdict.reason(), MAX_REASON_CHARS);
            set(
                    evaluation,
                    candidate,
                    "status = ?, reason = ?, score = ?, outputs = ?",
                    status,
                    reason,
                    verdict.score(),
                    StrictJson.write(outputs));
            artifacts.refer(evaluation.tenantId(), evaluation.evaluationId(), outputs.blobs());
            database.update(
                    "UPDATE evaluations SET finished_count = finished_count + 1 WHERE evaluation_id = ?",
                    evaluation.evaluationId());
            ledger.events()
                    .append(
                            evaluation,
                            Events.Type.CANDIDATE_FINISHED,
                            new Events.Subject(
                                    candidate.name(), status, verdict.score(), candidate.sandboxId(), reason));
            if (snapshotId != null && evaluation.wouldBeLedBy(candidate.index(), verdict)) {
                lead(evaluation, candidate, verdict, snapshotId);
            }
        });
    }

    /** The winner has this sandbox in place of the one that it lost. */
    public Candidate revive(EvaluationRef reference, Candidate read, String sandboxId) {
        return ifUnmoved(
                reference,
                read,
                (evaluation, candidate) -> set(evaluation, candidate, "sandbox_id = ?, reason = NULL", sandboxId));
    }

    public void notePaused(EvaluationRef reference, Candidate read) {
        ifUnmoved(reference, read, (evaluation, candidate) -> set(evaluation, candidate, "holding = 'paused'"));
    }

    /** Gives up a sandbox that would have been kept. The winner's is safe from this once the evaluation has stopped. */
    public Candidate release(EvaluationRef reference, Candidate read, @Nullable String reason) {
        return ifUnmoved(reference, read, (evaluation, candidate) -> {
            if (!evaluation.stopped() || !evaluation.isLedBy(candidate.index())) {
                set(evaluation, candidate, "holding = 'released', reason = COALESCE(?, reason)", reason);
            }
        });
    }

    private void lead(Evaluation evaluation, Candidate candidate, Verdict verdict, String snapshotId) {
        Evaluation.Leader deposed = evaluation.leader();
        if (deposed != null) {
            set(evaluation, candidate, "deposed_index = ?", deposed.index());
        }
        database.update(
                """
                UPDATE evaluations SET leader_index = ?, leader_name = ?, leader_score = ?, leader_snapshot_id = ?
                WHERE evaluation_id = ?
                """, candidate.index(), candidate.name(), verdict.score(), snapshotId, evaluation.evaluationId());
        if (evaluation.definition().strategy() == Definition.Strategy.FIRST_PASS) {
            ledger.stop(evaluation, false, "another candidate passed first");
        }
    }

    private Candidate ifUnmoved(EvaluationRef reference, Candidate read, BiConsumer<Evaluation, Candidate> work) {
        ledger.change(reference, evaluation -> {
            Candidate candidate = ledger.candidates().get(reference.evaluationId(), read.index());
            if (evaluation.ending() == null
                    && candidate.losses() == read.losses()
                    && candidate.status().finished() == read.status().finished()) {
                work.accept(evaluation, candidate);
            }
        });
        return ledger.candidates().get(reference.evaluationId(), read.index());
    }

    private void set(Evaluation evaluation, Candidate candidate, String assignments, @Nullable Object... values) {
        List<@Nullable Object> parameters = new ArrayList<>(Arrays.asList(values));
        parameters.add(evaluation.evaluationId());
        parameters.add(candidate.index());
        database.update(
                "UPDATE evaluation_candidates SET %s WHERE evaluation_id = ? AND candidate_index = ?"
                        .formatted(assignments),
                parameters.toArray());
    }
}
