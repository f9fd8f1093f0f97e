package dev.ramet.activities.evaluation.records;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.artifact.Artifacts;
import dev.ramet.activities.artifact.Blob;
import dev.ramet.activities.catalog.Changes;
import dev.ramet.activities.catalog.Database;
import dev.ramet.activities.identity.Ids;
import dev.ramet.activities.json.StrictJson;
import dev.ramet.activities.worker.WorkflowChain;
import dev.ramet.workflows.Problem;
import dev.ramet.workflows.ProblemCode;
import dev.ramet.workflows.evaluation.EvaluationActivities.Ending;
import dev.ramet.workflows.evaluation.EvaluationActivities.EvaluationRef;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * An evaluation's life in the catalog: opened, started, stopped, its ending decided, finished, deleted. Each change is
 * one transaction with its events, and a repeat changes nothing.
 */
public final class Ledger {
    private final Database database;
    private final Evaluations evaluations;
    private final Candidates candidates;
    private final Events events;
    private final Changes changes;
    private final Artifacts artifacts;
    private final InstantSource clock;

    public Ledger(Database database, Changes changes, Artifacts artifacts, InstantSource clock) {
        this.database = database;
        this.evaluations = new Evaluations(database);
        this.candidates = new Candidates(database);
        this.events = new Events(database, clock);
        this.changes = changes;
        this.artifacts = artifacts;
        this.clock = clock;
    }

    public Evaluations evaluations() {
        return evaluations;
    }

    public Candidates candidates() {
        return candidates;
    }

    public Events events() {
        return events;
    }

    /** Records an evaluation whose key has none. Without a caller, it chooses a workflow id. */
    public Evaluation open(Submission submission, String sourceId, @Nullable WorkflowChain caller) {
        return database.write(() -> insert(submission, sourceId, caller));
    }

    /** A workflow that is started again, under its id and for its evaluation, takes over from the one before. */
    public void claim(Evaluation evaluation, WorkflowChain caller) {
        database.update(
                "UPDATE evaluations SET claimed = TRUE, first_execution_id = ? WHERE evaluation_id = ?",
                caller.firstExecutionId(),
                evaluation.evaluationId());
    }

    public Evaluation start(EvaluationRef reference, String captureId) {
        return change(reference, evaluation -> {
            if (evaluation.startedAt() == null && !evaluation.stopped()) {
                database.update("""
                        UPDATE evaluations SET state = 'running', capture_id = ?, started_at_millis = ?
                        WHERE evaluation_id = ?
                        """, captureId, clock.millis(), evaluation.evaluationId());
                events.append(evaluation, Events.Type.STARTED, Events.Subject.NONE);
            }
        });
    }

    /** Keeps the first that is complete: what went wrong in one fork says nothing about the others. */
    public void noteBaseline(Evaluation evaluation, Baseline baseline) {
        if (!baseline.complete()) {
            return;
        }
        database.update(
                "UPDATE evaluations SET baseline = ? WHERE evaluation_id = ? AND baseline IS NULL",
                StrictJson.write(baseline),
                evaluation.evaluationId());
    }

    /** From here on the leader stands. */
    public Evaluation stop(EvaluationRef reference, boolean timedOut) {
        return change(reference, evaluation -> {
            boolean cutShort = timedOut && evaluation.finishedCount() < evaluation.candidateCount();
            stop(evaluation, cutShort, cutShort ? "total_timeout ran out" : "the evaluation was decided");
        });
    }

    /** The first ending stands. */
    public Evaluation decide(EvaluationRef reference, Ending ending, @Nullable Problem problem) {
        return change(reference, evaluation -> {
            if (evaluation.ending() == null) {
                stop(evaluation, false, "the evaluation " + (ending == Ending.FAILED ? "failed" : "was cancelled"));
                database.update(
                        "UPDATE evaluations SET ending = ?, problem_code = ?, problem_detail = ? WHERE evaluation_id = ?",
                        Words.of(ending),
                        problem == null ? null : problem.code().wireName(),
                        problem == null ? null : problem.detail(),
                        evaluation.evaluationId());
            }
        });
    }

    /** After the clean-up. */
    public Evaluation finish(EvaluationRef reference) {
        return change(reference, evaluation -> {
            if (!evaluation.ended()) {
                database.update(
                        "UPDATE evaluations SET state = ending, finished_at_millis = ? WHERE evaluation_id = ?",
                        clock.millis(),
                        evaluation.evaluationId());
                Evaluation ended = evaluations.get(reference);
                rank(ended);
                events.append(ended, Events.Type.FINISHED, outcomeOf(ended));
            }
        });
    }

    public void delete(EvaluationRef reference) {
        change(reference, evaluation -> {
            String id = evaluation.evaluationId();
            if (!evaluation.ended()) {
                throw new ProblemException(
                        ProblemCode.CONFLICT, "Evaluation %s has not ended. Wait for it, or cancel it.".formatted(id));
            }
            database.update("DELETE FROM evaluation_events WHERE evaluation_id = ?", id);
            database.update("DELETE FROM evaluation_candidates WHERE evaluation_id = ?", id);
            Definition blank = new Definition(
                    null, null, Definition.Strategy.ALL, 1, null, null, List.of(), Definition.Keep.NONE, null);
            database.update("""
                    UPDATE evaluations SET key_digest = NULL, definition = ?, baseline = NULL, leader_index = NULL,
                                           leader_name = NULL
                    WHERE evaluation_id = ?
                    """, StrictJson.write(blank), id);
            artifacts.release(evaluation.tenantId(), id);
        });
    }

    /** Runs the work on the evaluation as it is inside a transaction, and returns it as it is afterwards. */
    Evaluation change(EvaluationRef reference, Consumer<Evaluation> work) {
        Evaluation changed = database.write(() -> {
            work.accept(evaluations.get(reference));
            return evaluations.get(reference);
        });
        changes.announce(reference.evaluationId());
        return changed;
    }

    /** Inside a {@link #change}. */
    void stop(Evaluation evaluation, boolean timedOut, String reason) {
        if (evaluation.stopped()) {
            return;
        }
        Candidate.Status cutShort = timedOut ? Candidate.Status.TIMED_OUT : Candidate.Status.CANCELLED;
        stopCandidates(evaluation, Candidate.Status.RUNNING, cutShort, reason);
        stopCandidates(evaluation, Candidate.Status.PENDING, Candidate.Status.CANCELLED, reason);
        database.update(
                "UPDATE evaluations SET stopped = TRUE, timed_out = ?, finished_count = candidate_count WHERE evaluation_id = ?",
                timedOut,
                evaluation.evaluationId());
    }

    private void stopCandidates(Evaluation evaluation, Candidate.Status from, Candidate.Status to, String reason) {
        events.appendFinishes(evaluation, from, to, reason);
        database.update("""
                UPDATE evaluation_candidates SET status = ?, reason = ?, holding = 'released'
                WHERE evaluation_id = ? AND status = ?
                """, Words.of(to), reason, evaluation.evaluationId(), Words.of(from));
    }

    private Evaluation insert(Submission submission, String sourceId, @Nullable WorkflowChain caller) {
        String tenantId = submission.tenantId();
        String id = Ids.derive("ev", Ids.newSecret());
        database.update(
                """
                INSERT INTO evaluations (evaluation_id, tenant_id, key_digest, request_digest, format_version, workflow_id,
                                         first_execution_id, claimed, state, source_id, definition, candidate_count,
                                         created_at_millis)
                VALUES (?, ?, ?, ?, ?, ?, ?, ?, 'starting', ?, ?, ?, ?)
                """,
                id,
                tenantId,
                submission.keyDigest(),
                submission.requestDigest(),
                Columns.FORMAT_VERSION,
                caller == null ? tenantId + "/evaluation/" + id : caller.workflowId(),
                caller == null ? null : caller.firstExecutionId(),
                caller != null,
                sourceId,
                StrictJson.write(submission.definition()),
                submission.candidates().size(),
                clock.millis());
        List<Blob> files = new ArrayList<>();
        for (int index = 0; index < submission.candidates().size(); index++) {
            Submission.Entry entry = submission.candidates().get(index);
            database.update("""
                    INSERT INTO evaluation_candidates (evaluation_id, candidate_index, tenant_id, name, status, inputs)
                    VALUES (?, ?, ?, ?, 'pending', ?)
                    """, id, index, tenantId, entry.name(), StrictJson.write(entry.inputs()));
            files.addAll(entry.inputs().files().values());
        }
        artifacts.refer(tenantId, id, files);
        return evaluations.find(tenantId, id);
    }

    /** The order of {@link Evaluation#wouldBeLedBy}, carried on through those that did not pass. */
    private void rank(Evaluation evaluation) {
        String id = evaluation.evaluationId();
        database.update("""
                UPDATE evaluation_candidates AS candidate SET ranking = ranked.place
                FROM (SELECT candidate_index, ROW_NUMBER() OVER (ORDER BY
                          CASE status WHEN 'passed' THEN 1 WHEN 'failed' THEN 2 WHEN 'timed_out' THEN 3
                                      WHEN 'error' THEN 4 ELSE 5 END,
                          COALESCE(score, 0) * ?, candidate_index) AS place
                      FROM evaluation_candidates WHERE evaluation_id = ?) AS ranked
                WHERE candidate.evaluation_id = ? AND candidate.candidate_index = ranked.candidate_index
                """, evaluation.definition().strategy().direction(), id, id);
    }

    private Events.Subject outcomeOf(Evaluation ended) {
        Evaluation.Leader winner = ended.winner();
        String state = Words.of(ended.state());
        if (winner == null) {
            return new Events.Subject(
                    null,
                    state,
                    null,
                    null,
                    ended.problem() == null ? null : ended.problem().detail());
        }
        String sandboxId = ended.keptSandboxOf(candidates.get(ended.evaluationId(), winner.index()));
        return new Events.Subject(winner.name(), state, winner.score(), sandboxId, null);
    }
}
