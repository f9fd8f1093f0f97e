package dev.ramet.activities.evaluation.records;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.catalog.Database;
import dev.ramet.activities.catalog.Position;
import dev.ramet.activities.worker.WorkflowChain;
import dev.ramet.workflows.Problem;
import dev.ramet.workflows.ProblemCode;
import dev.ramet.workflows.evaluation.EvaluationActivities.Ending;
import dev.ramet.workflows.evaluation.EvaluationActivities.EvaluationRef;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Reads the evaluation rows, which {@link Ledger} changes. */
public final class Evaluations {
    private final Database database;

    public Evaluations(Database database) {
        this.database = database;
    }

    /** For users, who do not see a deleted one. */
    public Evaluation find(String tenantId, String evaluationId) {
        return one("tenant_id = ? AND evaluation_id = ? AND key_digest IS NOT NULL", tenantId, evaluationId);
    }

    /** For late activities, which do. */
    public Evaluation get(EvaluationRef reference) {
        return one("tenant_id = ? AND evaluation_id = ?", reference.tenantId(), reference.evaluationId());
    }

    /** The evaluation that holds this submission's key. Throws if it is for another request. */
    public Optional<Evaluation> findByKey(Submission submission) {
        return database.sql(
                        "SELECT * FROM evaluations WHERE tenant_id = ? AND key_digest = ?",
                        submission.tenantId(),
                        submission.keyDigest())
                .query((row, _) -> {
                    if (!row.getString("request_digest").equals(submission.requestDigest())) {
                        throw new ProblemException(
                                ProblemCode.CONFLICT,
                                "This idempotency key was used for a different evaluation. Use a new key.");
                    }
                    return evaluation(row);
                })
                .optional();
    }

    /** Oldest first. */
    public List<Evaluation> list(String tenantId, Evaluation.@Nullable State state, Position after, int limit) {
        return select(
                """
                tenant_id = ? AND key_digest IS NOT NULL AND state = COALESCE(?, state)
                AND (created_at_millis, evaluation_id) > (?, ?) ORDER BY created_at_millis, evaluation_id LIMIT ?
                """, tenantId, state == null ? null : Words.of(state), after.createdAtMillis(), after.id(), limit);
    }

    /** Of every tenant. */
    public List<Evaluation> unfinished() {
        return select("finished_at_millis IS NULL ORDER BY created_at_millis");
    }

    private Evaluation one(String where, String tenantId, String evaluationId) {
        return select(where, tenantId, evaluationId).stream()
                .findFirst()
                .orElseThrow(() -> new ProblemException(
                        ProblemCode.NOT_FOUND,
                        "There is no evaluation %s.".formatted(ProblemException.quote(evaluationId))));
    }

    private List<Evaluation> select(String where, @Nullable Object... parameters) {
        return database.sql("SELECT * FROM evaluations WHERE " + where, parameters)
                .query((row, _) -> evaluation(row))
                .list();
    }

    private static Evaluation evaluation(ResultSet row) throws SQLException {
        String baseline = row.getString("baseline");
        String problemCode = row.getString("problem_code");
        return new Evaluation(
                row.getString("evaluation_id"),
                row.getString("tenant_id"),
                new WorkflowChain(row.getString("workflow_id"), row.getString("first_execution_id")),
                row.getBoolean("claimed"),
                Columns.word(row, "state", Evaluation.State.class),
                row.getString("source_id"),
                Columns.json(row.getString("definition"), Definition.class),
                row.getInt("candidate_count"),
                row.getInt("finished_count"),
                row.getString("capture_id"),
                baseline == null ? null : Columns.json(baseline, Baseline.class),
                leader(row),
                row.getBoolean("stopped"),
                row.getBoolean("timed_out"),
                row.getString("ending") == null ? null : Columns.word(row, "ending", Ending.class),
                problemCode == null
                        ? null
                        : new Problem(ProblemCode.fromWireName(problemCode), row.getString("problem_detail")),
                Instant.ofEpochMilli(row.getLong("created_at_millis")),
                Columns.instantOrNull(row, "started_at_millis"),
                Columns.instantOrNull(row, "finished_at_millis"));
    }

    private static Evaluation.@Nullable Leader leader(ResultSet row) throws SQLException {
        Integer index = Columns.integerOrNull(row, "leader_index");
        return index == null
                ? null
                : new Evaluation.Leader(
                        index,
                        row.getString("leader_name"),
                        Columns.doubleOrNull(row, "leader_score"),
                        row.getString("leader_snapshot_id"));
    }
}
