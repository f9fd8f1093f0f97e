package dev.ramet.activities.catalog;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.identity.Ids;
import dev.ramet.activities.json.StrictJson;
import dev.ramet.workflows.ProblemCode;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The snapshot rows. A row comes to share a host's copy only by way of a ready row, in one transaction. So a copy whose
 * rows are all deleted is never needed again.
 */
public final class Snapshots {
    private static final String COLUMNS_TO_INSERT = """
            snapshots (snapshot_id, stored_id, state, listed, owner_id, name, labels, added_bytes, created_at_millis,
                       %1$s)
            SELECT ?, ?, ?, ?, ?, ?, ?, 0, ?, %1$s
            """.formatted("""
            tenant_id, sandbox_id, template, host_id, vmm, vcpus, memory_mib, disk_mib, env,
            idle_timeout_millis, max_lifetime_millis, auto_resume, egress_allow, secrets, api_access""");

    private final Database database;
    private final InstantSource clock;

    /** A page of one tenant's listed snapshots, oldest first. */
    public record Query(
            String tenantId,
            @Nullable String sandboxId,
            @Nullable String name,
            @Nullable Position after,
            int limit) {}

    /** What a new row does not take from its source. */
    record Identity(
            String snapshotId,
            boolean listed,
            @Nullable String ownerId,
            @Nullable String name) {
        /** Holds a copy for as long as the operation runs. */
        static Identity pinOf(Operation operation) {
            return new Identity(operation.ownSnapshotId(), false, null, null);
        }
    }

    Snapshots(Database database, InstantSource clock) {
        this.database = database;
        this.clock = clock;
    }

    /** The tenant's listed snapshot with this id, which may have been deleted. */
    public Snapshot resolve(String tenantId, String snapshotId) {
        return find(snapshotId)
                .filter(snapshot -> snapshot.tenantId().equals(tenantId) && snapshot.listed())
                .orElseThrow(() -> new ProblemException(
                        ProblemCode.SNAPSHOT_NOT_FOUND,
                        "There is no snapshot %s.".formatted(ProblemException.quote(snapshotId))));
    }

    /** Looks across tenants and at unlisted ones, so never pass it an id that a user gave. */
    public Optional<Snapshot> find(String snapshotId) {
        return Ids.isSnapshot(snapshotId)
                ? select("snapshot_id = ?", snapshotId).stream().findFirst()
                : Optional.empty();
    }

    public List<Snapshot> list(Query query) {
        StringBuilder where = new StringBuilder("state = 'ready' AND listed AND tenant_id = ?");
        List<Object> parameters = new ArrayList<>(List.of(query.tenantId()));
        if (query.sandboxId() != null) {
            where.append(" AND sandbox_id = ?");
            parameters.add(query.sandboxId());
        }
        if (query.name() != null) {
            where.append(" AND name = ?");
            parameters.add(query.name());
        }
        if (query.after() != null) {
            where.append(" AND (created_at_millis, snapshot_id) > (?, ?)");
            parameters.add(query.after().createdAtMillis());
            parameters.add(query.after().id());
        }
        parameters.add(query.limit());
        return select(where + " ORDER BY created_at_millis, snapshot_id LIMIT ?", parameters.toArray());
    }

    public Map<String, String> envOf(Snapshot snapshot) {
        return database.sql(
                        "SELECT env FROM snapshots WHERE snapshot_id = ? AND env IS NOT NULL", snapshot.snapshotId())
                .query((row, _) -> Columns.pairs(row.getString("env"), snapshot.snapshotId()))
                .optional()
                .orElseThrow(snapshot::deleted);
    }

    /** Some of the snapshots whose copies are to be removed from their hosts. */
    public List<Snapshot> dropping(int limit) {
        return select("state = 'dropping' LIMIT ?", limit);
    }

    /** Those whose removal this operation or owner waits for. */
    public List<Snapshot> droppedBy(String dropperId) {
        return select("state = 'dropping' AND dropped_by = ?", dropperId);
    }

    /** Whether the catalog knows this copy, and has deleted every snapshot that had it. */
    public boolean isUnwanted(String storedId) {
        return find(storedId).isPresent() && !isWanted(storedId);
    }

    public void markRemoved(Snapshot dropping) {
        database.update(
                "UPDATE snapshots SET state = 'deleted', dropped_by = NULL WHERE snapshot_id = ? AND state = 'dropping'",
                dropping.snapshotId());
    }

    /** A snapshot of a running sandbox, which its host is about to save. */
    void beginSaving(Identity identity, Sandbox sandbox) {
        insert(
                identity,
                identity.snapshotId(),
                "saving",
                sandbox.spec(),
                "sandboxes WHERE sandbox_id",
                sandbox.sandboxId());
        database.update(
                "UPDATE snapshots SET host_profile = (SELECT profile FROM hosts WHERE host_id = ?) WHERE snapshot_id = ?",
                sandbox.spec().hostId(),
                identity.snapshotId());
    }

    /** A snapshot of a paused sandbox, which shares the copy of its pause. */
    void sharePause(Identity identity, Sandbox sandbox, String pauseSnapshotId) {
        insert(identity, pauseSnapshotId, "ready", sandbox.spec(), "sandboxes WHERE sandbox_id", sandbox.sandboxId());
    }

    /** Throws if the source has been deleted. */
    void share(Identity identity, String sourceId) {
        Snapshot source = find(sourceId).orElseThrow().requireReady();
        insert(identity, source.storedId(), "ready", source.spec(), "snapshots WHERE snapshot_id", sourceId);
    }

    /**
     * A new unlisted reference to the source's copy, for as long as the owner likes. Returns its id.
     *
     * @param withSettings whether it passes on the source's variables, labels, timers and network
     */
    String keep(String ownerId, Snapshot source, boolean withSettings) {
        String snapshotId = Ids.derive("sn", Ids.newSecret());
        share(new Identity(snapshotId, false, ownerId, null), source.snapshotId());
        if (!withSettings) {
            database.update("""
                    UPDATE snapshots SET env = '{}', labels = '{}', idle_timeout_millis = NULL, max_lifetime_millis = NULL,
                        auto_resume = NULL, egress_allow = NULL, secrets = NULL, api_access = FALSE
                    WHERE snapshot_id = ?
                    """, snapshotId);
        }
        return snapshotId;
    }

    void markSaved(String snapshotId, long addedBytes) {
        database.update(
                "UPDATE snapshots SET state = 'ready', added_bytes = ? WHERE snapshot_id = ? AND state = 'saving'",
                addedBytes,
                snapshotId);
    }

    /** Leaves a tombstone, if there is such a snapshot. To be called in a transaction. */
    void drop(String snapshotId, @Nullable String dropperId) {
        int dropped = database.update("""
                UPDATE snapshots SET state = 'deleted', env = NULL, labels = NULL, egress_allow = '[]', secrets = NULL
                WHERE snapshot_id = ? AND state IN ('saving', 'ready')
                """, snapshotId);
        if (dropped == 1 && !isWanted(find(snapshotId).orElseThrow().storedId())) {
            database.update(
                    "UPDATE snapshots SET state = 'dropping', dropped_by = ? WHERE snapshot_id = ?",
                    dropperId,
                    snapshotId);
        }
    }

    private boolean isWanted(String storedId) {
        return database.sql(
                        "SELECT 1 FROM snapshots WHERE stored_id = ? AND state IN ('saving', 'ready') LIMIT 1",
                        storedId)
                .query(Integer.class)
                .optional()
                .isPresent();
    }

    private void insert(
            Identity identity, String storedId, String state, Sandbox.Spec spec, String source, String sourceId) {
        database.update(
                "INSERT INTO " + COLUMNS_TO_INSERT + "FROM " + source + " = ?",
                identity.snapshotId(),
                storedId,
                state,
                identity.listed(),
                identity.ownerId(),
                identity.name(),
                StrictJson.write(spec.labels()),
                clock.millis(),
                sourceId);
    }

    private List<Snapshot> select(String where, @Nullable Object... parameters) {
        String columns = """
                snapshot_id, tenant_id, stored_id, state, listed, owner_id, name, sandbox_id, template, host_id, vmm,
                vcpus, memory_mib, disk_mib, labels, idle_timeout_millis, max_lifetime_millis, auto_resume, added_bytes,
                created_at_millis, egress_allow, secrets, api_access""";
        return database.sql("SELECT " + columns + " FROM snapshots WHERE " + where, parameters)
                .query((row, _) -> snapshot(row))
                .list();
    }

    private static Snapshot snapshot(ResultSet row) throws SQLException {
        String snapshotId = row.getString("snapshot_id");
        String sandboxId = row.getString("sandbox_id");
        String labels = row.getString("labels");
        boolean listed = row.getBoolean("listed");
        return new Snapshot(
                snapshotId,
                row.getString("tenant_id"),
                row.getString("stored_id"),
                Columns.word(row, "state", Snapshot.State.class),
                listed,
                row.getString("owner_id"),
                row.getString("name"),
                sandboxId,
                // To users, what comes from an unlisted snapshot is a fork of its sandbox.
                new Sandbox.Spec(
                        null,
                        row.getString("template"),
                        listed ? null : sandboxId,
                        listed ? snapshotId : null,
                        row.getString("host_id"),
                        row.getString("vmm"),
                        Columns.size(row),
                        labels == null ? Map.of() : Columns.pairs(labels, snapshotId),
                        Columns.timers(row),
                        NetworkColumns.read(row, snapshotId)),
                row.getLong("added_bytes"),
                Instant.ofEpochMilli(row.getLong("created_at_millis")));
    }
}
