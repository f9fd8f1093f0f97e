package dev.ramet.activities.catalog;

import dev.ramet.activities.identity.Ids;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The snapshots that builds have taken after their steps, apart for each tenant. */
public final class StepCache {
    private static final Duration KEPT_UNUSED = Duration.ofDays(7);
    private static final int MAX_PER_TENANT = 2000;
    private static final String OWNER = "template-cache";

    private final Database database;
    private final Snapshots snapshots;
    private final Owners owners;
    private final InstantSource clock;

    /** {@code digest} covers the snapshot before the step, and all its inputs. */
    public record Key(String tenantId, String digest) {}

    StepCache(Database database, Snapshots snapshots, Owners owners, InstantSource clock) {
        this.database = database;
        this.snapshots = snapshots;
        this.owners = owners;
        this.clock = clock;
    }

    /**
     * Gives the owner a reference of its own, which outlasts the entry.
     *
     * @param onlyOfBuild if set, what another build has left does not count
     */
    public Optional<Snapshot> borrow(Key key, String ownerId, @Nullable String onlyOfBuild) {
        return database.write(() -> {
            database.update(
                    "UPDATE template_steps SET used_at_millis = ? WHERE tenant_id = ? AND step_digest = ?",
                    clock.millis(),
                    key.tenantId(),
                    key.digest());
            return snapshotIds(
                            "tenant_id = ? AND step_digest = ? AND build_id = COALESCE(?, build_id)",
                            key.tenantId(),
                            key.digest(),
                            onlyOfBuild)
                    .stream()
                    .findFirst()
                    .flatMap(snapshots::find)
                    .map(cached ->
                            owners.share(ownerId, cached, Ids.derive("sn", ownerId, cached.snapshotId()), false));
        });
    }

    public void put(Key key, Snapshot snapshot, String buildId) {
        database.write(() -> {
            remove("tenant_id = ? AND step_digest = ?", key.tenantId(), key.digest());
            database.update(
                    "INSERT INTO template_steps (tenant_id, step_digest, snapshot_id, build_id, used_at_millis) VALUES (?, ?, ?, ?, ?)",
                    key.tenantId(),
                    key.digest(),
                    snapshots.keep(OWNER, snapshot, false),
                    buildId,
                    clock.millis());
            return remove(
                    "tenant_id = ? ORDER BY used_at_millis DESC LIMIT ? OFFSET ?",
                    key.tenantId(),
                    MAX_PER_TENANT,
                    MAX_PER_TENANT);
        });
    }

    /** Removes the entries that share this snapshot's copy, and says whether there were any. */
    public boolean forget(Snapshot damaged) {
        return remove("snapshot_id IN (SELECT snapshot_id FROM snapshots WHERE stored_id = ?)", damaged.storedId()) > 0;
    }

    public void clear(String tenantId) {
        remove("tenant_id = ?", tenantId);
    }

    public void prune() {
        remove("used_at_millis < ?", clock.millis() - KEPT_UNUSED.toMillis());
    }

    private int remove(String where, Object... parameters) {
        return database.write(() -> {
            List<String> snapshotIds = snapshotIds(where, parameters);
            for (String snapshotId : snapshotIds) {
                database.update("DELETE FROM template_steps WHERE snapshot_id = ?", snapshotId);
                snapshots.drop(snapshotId, null);
            }
            return snapshotIds.size();
        });
    }

    private List<String> snapshotIds(String where, @Nullable Object... parameters) {
        return database.sql("SELECT snapshot_id FROM template_steps WHERE " + where, parameters)
                .query((row, _) -> row.getString(1))
                .list();
    }
}
