package dev.ramet.activities.run;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.catalog.Catalog;
import dev.ramet.activities.catalog.Database;
import dev.ramet.activities.catalog.Position;
import dev.ramet.activities.json.StrictJson;
import dev.ramet.activities.owned.OwnedSandboxes.Owner;
import dev.ramet.activities.worker.WorkflowChain;
import dev.ramet.workflows.ProblemCode;
import dev.ramet.workflows.run.RunActivities.RunRef;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The table of runs: adding, finding and deleting them. {@link RunJournal} makes the changes in between. */
public final class Runs {
    private static final Duration TOMBSTONE_LIFE = Duration.ofDays(7);
    private static final String SELECT = """
            SELECT runs.*, latest.sequence, latest.snapshot_id, latest.applied_count AS checkpointed_count
            FROM runs LEFT JOIN run_checkpoints AS latest ON latest.owner_id = runs.owner_id AND latest.sequence = (
                SELECT sequence FROM run_checkpoints WHERE owner_id = runs.owner_id AND usable
                ORDER BY sequence DESC LIMIT 1)
            WHERE
            """;

    private final Database database;

    /** A request to start a run, as its idempotency key remembers it. */
    record Ticket(String tenantId, String keyDigest, String requestDigest) {}

    public Runs(Catalog catalog) {
        this.database = catalog.database();
    }

    public Run get(String tenantId, String runId) {
        return find(tenantId, runId).orElseThrow(() -> unknown(runId));
    }

    public Run reread(Run run) {
        return get(run.reference());
    }

    /** Oldest first. */
    public List<Run> list(String tenantId, Run.@Nullable State state, Position after, int limit) {
        return select(
                """
                runs.tenant_id = ? AND deleted_at_millis IS NULL AND state = COALESCE(?, state)
                AND (created_at_millis, runs.owner_id) > (?, ?) ORDER BY created_at_millis, runs.owner_id LIMIT ?
                """,
                tenantId,
                state == null ? null : RunColumns.wordOf(state),
                after.createdAtMillis(),
                after.id(),
                limit);
    }

    public void pruneTombstones() {
        database.update(
                "DELETE FROM runs WHERE deleted_at_millis < ?",
                Instant.now().minus(TOMBSTONE_LIFE).toEpochMilli());
    }

    /** A deleted run too. */
    Run get(RunRef reference) {
        return select("runs.tenant_id = ? AND runs.owner_id = ?", reference.tenantId(), reference.ownerId()).stream()
                .findFirst()
                .orElseThrow(() -> unknown(reference.ownerId()));
    }

    Optional<Run> find(String tenantId, String runId) {
        return select("runs.tenant_id = ? AND run_id = ? AND deleted_at_millis IS NULL", tenantId, runId).stream()
                .findFirst();
    }

    /** Refuses a key that was used for another request, or whose run has been deleted. */
    Optional<Run> findByKey(Ticket ticket) {
        return database.sql(SELECT + "runs.tenant_id = ? AND key_digest = ?", ticket.tenantId(), ticket.keyDigest())
                .query((row, _) -> {
                    if (!row.getString("request_digest").equals(ticket.requestDigest())) {
                        throw new ProblemException(
                                ProblemCode.CONFLICT,
                                "This idempotency key was used for another request. Use a new key.");
                    }
                    if (row.getObject("deleted_at_millis") != null) {
                        throw new ProblemException(
                                ProblemCode.CONFLICT,
                                "The run that this idempotency key started has been deleted. Use a new key.");
                    }
                    return runOf(row);
                })
                .optional();
    }

    boolean wasDeleted(String tenantId, String runId) {
        return !select("runs.tenant_id = ? AND run_id = ? AND deleted_at_millis IS NOT NULL", tenantId, runId)
                .isEmpty();
    }

    List<Run> live() {
        return select("finished_at_millis IS NULL");
    }

    /** The live runs whose workflows should not be waiting. */
    List<Run> withWork() {
        return select("""
                finished_at_millis IS NULL AND (runs.applied_count < step_count OR ending IS NOT NULL OR EXISTS (
                    SELECT 1 FROM sandboxes WHERE sandboxes.sandbox_id = runs.sandbox_id
                    AND sandboxes.state IN ('failed', 'destroyed')))
                """);
    }

    Run add(Ticket ticket, String ownerId, String runId, String workflowId, Run.Policy policy, Setup setup) {
        database.update(
                """
                INSERT INTO runs (owner_id, tenant_id, run_id, key_digest, request_digest, workflow_id,
                    checkpoint_every, keep_checkpoints, state, created_at_millis, setup)
                VALUES (?, ?, ?, ?, ?, ?, ?, ?, 'starting', ?, ?)
                """,
                ownerId,
                ticket.tenantId(),
                runId,
                ticket.keyDigest(),
                ticket.requestDigest(),
                workflowId,
                policy.checkpointEvery(),
                policy.keepCheckpoints(),
                System.currentTimeMillis(),
                StrictJson.write(setup));
        return get(new RunRef(ticket.tenantId(), ownerId));
    }

    /** Empty once the run has started or ended. */
    Optional<Setup> setupOf(Run run) {
        return database.sql(
                        "SELECT setup FROM runs WHERE owner_id = ? AND setup IS NOT NULL",
                        run.owner().ownerId())
                .query((row, _) -> RunColumns.parse(row.getString(1), Setup.class))
                .optional();
    }

    /** The time since the first of these calls for the run. */
    Duration waitedForRoom(Run run) {
        String ownerId = run.owner().ownerId();
        database.update(
                "UPDATE runs SET no_room_since_millis = ? WHERE owner_id = ? AND no_room_since_millis IS NULL",
                System.currentTimeMillis(),
                ownerId);
        return Duration.ofMillis(System.currentTimeMillis()
                - database.sql("SELECT no_room_since_millis FROM runs WHERE owner_id = ?", ownerId)
                        .query(Long.class)
                        .single());
    }

    /** Sets columns of the run's row. */
    void set(Run run, String assignments, @Nullable Object... values) {
        @Nullable Object[] parameters = Arrays.copyOf(values, values.length + 1);
        parameters[values.length] = run.owner().ownerId();
        database.update("UPDATE runs SET " + assignments + " WHERE owner_id = ?", parameters);
    }

    static ProblemException unknown(String runId) {
        return new ProblemException(
                ProblemCode.NOT_FOUND, "There is no run %s.".formatted(ProblemException.quote(runId)));
    }

    private List<Run> select(String condition, @Nullable Object... parameters) {
        return database.sql(SELECT + condition, parameters)
                .query((row, _) -> runOf(row))
                .list();
    }

    private static Run runOf(ResultSet row) throws SQLException {
        String ending = row.getString("ending");
        String claimKey = row.getString("claim_key");
        String snapshotId = row.getString("snapshot_id");
        return new Run(
                new Owner(row.getString("tenant_id"), row.getString("owner_id")),
                row.getString("run_id"),
                new WorkflowChain(row.getString("workflow_id"), row.getString("first_execution_id")),
                new Run.Policy(row.getInt("checkpoint_every"), row.getInt("keep_checkpoints")),
                RunColumns.stateOf(Run.State.class, row.getString("state")),
                ending == null ? null : RunColumns.stateOf(Run.Ending.class, ending),
                RunColumns.problemOf(row, "problem"),
                row.getString("sandbox_id"),
                new Run.Counts(row.getInt("step_count"), row.getInt("done_count"), row.getInt("applied_count")),
                row.getInt("epoch"),
                row.getInt("recoveries"),
                row.getBoolean("recovering"),
                claimKey == null
                        ? null
                        : new Run.Claim(
                                claimKey,
                                row.getInt("claim_reset_count"),
                                Instant.ofEpochMilli(row.getLong("claimed_at_millis")),
                                RunColumns.problemOf(row, "claim_refusal")),
                snapshotId == null
                        ? null
                        : new Run.Checkpoint(row.getInt("sequence"), snapshotId, row.getInt("checkpointed_count")),
                Instant.ofEpochMilli(row.getLong("created_at_millis")),
                row.getObject("finished_at_millis") == null
                        ? null
                        : Instant.ofEpochMilli(row.getLong("finished_at_millis")));
    }
}
