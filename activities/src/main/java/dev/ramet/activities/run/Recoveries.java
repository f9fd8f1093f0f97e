package dev.ramet.activities.run;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.catalog.Catalog;
import dev.ramet.activities.catalog.Database;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The times that each run has lost its VM. {@link RunJournal} records them in the transactions that count them. */
public final class Recoveries {
    private static final int KEPT = 1000;
    private static final int MAX_REASON_CHARS = 1000;

    private final Database database;

    /**
     * One loss of a VM.
     *
     * @param stepsBefore how many steps had had their effect on it
     * @param stepsRestored how many of those the checkpoint had; null unless the rollback has succeeded
     */
    public record Recovery(
            int sequence,
            Instant lostAt,
            String reason,
            int stepsBefore,
            @Nullable Integer stepsRestored) {}

    public Recoveries(Catalog catalog) {
        this.database = catalog.database();
    }

    /** Oldest first. */
    public List<Recovery> of(Run run) {
        return database.sql(
                        "SELECT * FROM run_recoveries WHERE owner_id = ? ORDER BY sequence",
                        run.owner().ownerId())
                .query((row, _) -> new Recovery(
                        row.getInt("sequence"),
                        Instant.ofEpochMilli(row.getLong("lost_at_millis")),
                        row.getString("reason"),
                        row.getInt("steps_before"),
                        row.getObject("steps_restored") == null ? null : row.getInt("steps_restored")))
                .list();
    }

    /** Takes the run as it was before this loss was counted. */
    void begin(Run run, String reason) {
        String ownerId = run.owner().ownerId();
        int sequence = run.recoveries() + 1;
        database.update(
                """
                INSERT INTO run_recoveries (owner_id, sequence, tenant_id, lost_at_millis, reason, steps_before)
                VALUES (?, ?, ?, ?, ?, ?)
                """,
                ownerId,
                sequence,
                run.owner().tenantId(),
                System.currentTimeMillis(),
                ProblemException.abridge(reason, MAX_REASON_CHARS),
                run.steps().applied());
        database.update("DELETE FROM run_recoveries WHERE owner_id = ? AND sequence <= ?", ownerId, sequence - KEPT);
    }

    void end(Run run, Run.Checkpoint restored) {
        database.update(
                "UPDATE run_recoveries SET steps_restored = ? WHERE owner_id = ? AND sequence = ?",
                restored.appliedCount(),
                run.owner().ownerId(),
                run.recoveries());
    }
}
