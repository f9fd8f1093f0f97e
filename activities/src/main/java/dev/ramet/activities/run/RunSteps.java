package dev.ramet.activities.run;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.artifact.Artifacts;
import dev.ramet.activities.artifact.Blob;
import dev.ramet.activities.artifact.CommandResult;
import dev.ramet.activities.catalog.Catalog;
import dev.ramet.activities.catalog.Database;
import dev.ramet.activities.json.StrictJson;
import dev.ramet.workflows.Problem;
import dev.ramet.workflows.ProblemCode;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.core.ResultSetExtractor;

/** The table of steps. */
public final class RunSteps {
    private static final int MAX_STEPS = 1_000_000;

    /** A page ends early past this many characters of commands and metadata. */
    private static final int MAX_PAGE_CHARS = 4 * 1024 * 1024;

    private static final String SELECT = """
            SELECT step_key, step_index, command, metadata, state, result, problem_code, problem_detail, attempts, (
                SELECT snapshot_id FROM snapshots
                WHERE snapshots.snapshot_id = run_steps.snapshot_id AND snapshots.state = 'ready') AS snapshot_id
            FROM run_steps WHERE owner_id = ? AND
            """;

    private final Database database;
    private final Artifacts artifacts;

    public RunSteps(Catalog catalog, Artifacts artifacts) {
        this.database = catalog.database();
        this.artifacts = artifacts;
    }

    public RunStep byKey(Run run, @Nullable String key) {
        String checked = Submission.checkedKey(key);
        return database.sql(SELECT + "step_key = ?", run.owner().ownerId(), checked)
                .query((row, _) -> stepOf(row))
                .optional()
                .orElseThrow(() -> new ProblemException(
                        ProblemCode.NOT_FOUND,
                        "Run '%s' has no step %s.".formatted(run.runId(), ProblemException.quote(checked))));
    }

    /** At least one step, if there is any, and at most {@code limit}. */
    public List<RunStep> page(Run run, int firstIndex, int limit) {
        ResultSetExtractor<List<RunStep>> gather = rows -> {
            List<RunStep> page = new ArrayList<>();
            int chars = 0;
            while (chars < MAX_PAGE_CHARS && rows.next()) {
                page.add(stepOf(rows));
                chars += page.getLast().command().length()
                        + page.getLast().metadata().length();
            }
            return page;
        };
        return database.scan(
                gather,
                SELECT + "step_index >= ? ORDER BY step_index LIMIT ?",
                run.owner().ownerId(),
                firstIndex,
                limit);
    }

    RunStep at(Run run, int index) {
        return page(run, index, 1).stream().findFirst().orElseThrow(() -> Runs.unknown(run.runId()));
    }

    /** Empty once the run has ended. */
    Optional<StepPlan> planOf(Run run, int index) {
        return database.sql(
                        "SELECT input FROM run_steps WHERE owner_id = ? AND step_index = ? AND input IS NOT NULL",
                        run.owner().ownerId(),
                        index)
                .query((row, _) -> RunColumns.parse(row.getString(1), StepPlan.class))
                .optional();
    }

    /** Refuses a key that the run has with other input. */
    boolean has(Run run, Submission step) {
        Optional<String> digest = database.sql(
                        "SELECT input_digest FROM run_steps WHERE owner_id = ? AND step_key = ?",
                        run.owner().ownerId(),
                        step.key())
                .query((row, _) -> row.getString(1))
                .optional();
        if (digest.isPresent() && !digest.get().equals(step.digest())) {
            throw new ProblemException(
                    ProblemCode.CONFLICT,
                    "Run '%s' has a step %s with other input. Use a new key."
                            .formatted(run.runId(), ProblemException.quote(step.key())));
        }
        return digest.isPresent();
    }

    void add(Run run, int index, Submission step) {
        if (index >= MAX_STEPS) {
            throw new ProblemException(
                    ProblemCode.CONFLICT,
                    "A run can have at most %d steps. Finish it, and start another from its snapshot."
                            .formatted(MAX_STEPS));
        }
        database.update(
                """
                INSERT INTO run_steps (owner_id, step_index, tenant_id, step_key, input_digest, state, format_version,
                    command, metadata, input)
                VALUES (?, ?, ?, ?, ?, 'queued', ?, ?, ?, ?)
                """,
                run.owner().ownerId(),
                index,
                run.owner().tenantId(),
                step.key(),
                step.digest(),
                RunColumns.FORMAT_VERSION,
                step.command(),
                step.metadata(),
                StrictJson.write(step.plan()));
        refer(run, step.plan().files().values());
    }

    void begin(Run run) {
        setCurrent(run, """
                attempts = attempts + CASE state WHEN 'error' THEN 0 ELSE 1 END,
                state = CASE state WHEN 'queued' THEN 'running' ELSE state END
                """);
    }

    void recordResult(Run run, CommandResult result) {
        setCurrent(run, "state = 'done', result = ?", StrictJson.write(result));
        refer(run, result.blobs());
    }

    void recordError(Run run, Problem problem) {
        setCurrent(
                run,
                "state = 'error', problem_code = ?, problem_detail = ?",
                problem.code().wireName(),
                problem.detail());
    }

    void recordApplied(Run run, @Nullable String snapshotId) {
        setCurrent(run, "losses = 0, snapshot_id = COALESCE(?, snapshot_id)", snapshotId);
    }

    /** Returns how many VMs have now died under the step in a row. */
    int countLoss(Run run) {
        setCurrent(run, "losses = losses + 1");
        return database.sql(
                        "SELECT losses FROM run_steps WHERE owner_id = ? AND step_index = ?",
                        run.owner().ownerId(),
                        run.steps().applied())
                .query(Integer.class)
                .single();
    }

    /** Nothing will run again, so the inputs go, with whatever secrets their variables hold. */
    void close(Run run, @Nullable Problem whyUnfinished) {
        String ownerId = run.owner().ownerId();
        database.update("UPDATE run_steps SET input = NULL WHERE owner_id = ?", ownerId);
        if (whyUnfinished != null) {
            database.update(
                    """
                    UPDATE run_steps SET state = 'cancelled', problem_code = ?, problem_detail = ?
                    WHERE owner_id = ? AND step_index >= ?
                    """,
                    whyUnfinished.code().wireName(),
                    whyUnfinished.detail(),
                    ownerId,
                    run.steps().done());
        }
    }

    void deleteAll(Run run) {
        database.update("DELETE FROM run_steps WHERE owner_id = ?", run.owner().ownerId());
        artifacts.release(run.owner().tenantId(), run.owner().ownerId());
    }

    private void refer(Run run, Collection<Blob> blobs) {
        artifacts.refer(run.owner().tenantId(), run.owner().ownerId(), blobs);
    }

    /** Sets columns of the step that the run is to apply next. */
    private void setCurrent(Run run, String assignments, @Nullable Object... values) {
        @Nullable Object[] parameters = Arrays.copyOf(values, values.length + 2);
        parameters[values.length] = run.owner().ownerId();
        parameters[values.length + 1] = run.steps().applied();
        database.update("UPDATE run_steps SET " + assignments + " WHERE owner_id = ? AND step_index = ?", parameters);
    }

    private static RunStep stepOf(ResultSet row) throws SQLException {
        String result = row.getString("result");
        return new RunStep(
                row.getString("step_key"),
                row.getInt("step_index"),
                row.getString("command"),
                row.getString("metadata"),
                RunColumns.stateOf(RunStep.State.class, row.getString("state")),
                result == null ? null : RunColumns.parse(result, CommandResult.class),
                RunColumns.problemOf(row, "problem"),
                row.getString("snapshot_id"),
                row.getInt("attempts"));
    }
}
