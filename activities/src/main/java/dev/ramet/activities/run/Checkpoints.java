package dev.ramet.activities.run;

import dev.ramet.activities.catalog.Catalog;
import dev.ramet.activities.catalog.Database;
import dev.ramet.activities.owned.OwnedSandboxes;
import dev.ramet.activities.owned.OwnedSandboxes.Owner;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The runs' checkpoints and their retention. A snapshot is only listed for deletion here, and deleted later. */
public final class Checkpoints {
    private static final int DELETED_AT_ONCE = 100;

    private final Database database;
    private final OwnedSandboxes owned;

    /** A snapshot that was made under {@code key}. */
    record Saved(String key, String snapshotId, boolean ofFailure) {}

    private record Discard(Owner owner, String key) {}

    public Checkpoints(Catalog catalog, OwnedSandboxes owned) {
        this.database = catalog.database();
        this.owned = owned;
    }

    public void deleteDiscarded() {
        deleteDiscarded(null);
    }

    /** Those of one run, or with null of all. */
    void deleteDiscarded(@Nullable String ownerId) {
        for (List<Discard> discards = discards(ownerId); !discards.isEmpty(); discards = discards(ownerId)) {
            List<Discard> deleted = discards;
            deleted.forEach(discard -> owned.discardCapture(discard.owner(), discard.key()));
            database.write(() -> deleted.stream()
                    .mapToInt(discard -> database.update(
                            "DELETE FROM run_discards WHERE owner_id = ? AND capture_key = ?",
                            discard.owner().ownerId(),
                            discard.key()))
                    .sum());
        }
    }

    /** Retention drops only older ones, and so never the one that recovery would use. */
    void add(Run run, Saved saved, int appliedCount) {
        String ownerId = run.owner().ownerId();
        database.update(
                """
                INSERT INTO run_checkpoints
                    (owner_id, sequence, tenant_id, capture_key, snapshot_id, applied_count, of_failure)
                VALUES (?, COALESCE((SELECT MAX(sequence) FROM run_checkpoints WHERE owner_id = ?), 0) + 1, ?, ?, ?, ?, ?)
                """,
                ownerId,
                ownerId,
                run.owner().tenantId(),
                saved.key(),
                saved.snapshotId(),
                appliedCount,
                saved.ofFailure());
        if (run.policy().keepCheckpoints() > 0) {
            database.sql("""
                            SELECT sequence FROM run_checkpoints WHERE owner_id = ? AND of_failure = ?
                            ORDER BY sequence DESC LIMIT 1 OFFSET ?
                            """, ownerId, saved.ofFailure(), run.policy().keepCheckpoints())
                    .query((row, _) -> row.getInt(1))
                    .optional()
                    .ifPresent(sequence -> drop(run, sequence));
        }
    }

    void drop(Run run, int sequence) {
        String ownerId = run.owner().ownerId();
        database.update("""
                UPDATE run_steps SET snapshot_id = NULL WHERE owner_id = ? AND (step_index, snapshot_id) = (
                    SELECT applied_count - 1, snapshot_id FROM run_checkpoints WHERE owner_id = ? AND sequence = ?)
                """, ownerId, ownerId, sequence);
        database.update("""
                INSERT INTO run_discards SELECT owner_id, capture_key, tenant_id FROM run_checkpoints
                WHERE owner_id = ? AND sequence = ? ON CONFLICT DO NOTHING
                """, ownerId, sequence);
        database.update("DELETE FROM run_checkpoints WHERE owner_id = ? AND sequence = ?", ownerId, sequence);
    }

    /** It stays under retention, because its disk may still boot. */
    void markUnusable(Run run, int sequence) {
        database.update(
                "UPDATE run_checkpoints SET usable = FALSE WHERE owner_id = ? AND sequence = ?",
                run.owner().ownerId(),
                sequence);
    }

    /** Has whatever was or will be made under the key deleted, unless it is a checkpoint. */
    void discard(Run run, String key) {
        String ownerId = run.owner().ownerId();
        database.update("""
                INSERT INTO run_discards SELECT ?, ?, ?
                WHERE NOT EXISTS (SELECT 1 FROM run_checkpoints WHERE owner_id = ? AND capture_key = ?)
                ON CONFLICT DO NOTHING
                """, ownerId, key, run.owner().tenantId(), ownerId, key);
    }

    /** For when the snapshots are gone. */
    void forgetAll(Run run) {
        String ownerId = run.owner().ownerId();
        database.update("DELETE FROM run_checkpoints WHERE owner_id = ?", ownerId);
        database.update(
                "UPDATE run_steps SET snapshot_id = NULL WHERE owner_id = ? AND snapshot_id IS NOT NULL", ownerId);
    }

    private List<Discard> discards(@Nullable String ownerId) {
        return database.sql(
                        "SELECT tenant_id, owner_id, capture_key FROM run_discards"
                                + " WHERE owner_id = COALESCE(?, owner_id) LIMIT ?",
                        ownerId,
                        DELETED_AT_ONCE)
                .query((row, _) -> new Discard(new Owner(row.getString(1), row.getString(2)), row.getString(3)))
                .list();
    }
}
