package dev.ramet.activities.catalog;

import static java.util.Objects.requireNonNull;

import dev.ramet.activities.ProblemException;
import dev.ramet.workflows.Problem;
import dev.ramet.workflows.ProblemCode;
import java.time.InstantSource;
import java.util.List;

/** What belongs to an evaluation or a run. Each method is one transaction, and is safe to repeat. */
public final class Owners {
    private static final Problem CLOSED =
            new Problem(ProblemCode.CONFLICT, "The evaluation or run has ended, and can make nothing more.");

    private final Database database;
    private final Sandboxes sandboxes;
    private final Snapshots snapshots;
    private final Operations operations;
    private final InstantSource clock;

    Owners(Database database, Sandboxes sandboxes, Snapshots snapshots, Operations operations, InstantSource clock) {
        this.database = database;
        this.sandboxes = sandboxes;
        this.snapshots = snapshots;
        this.operations = operations;
        this.clock = clock;
    }

    /** Begins an operation of the ticket's owner, unless that is closed. */
    public Operation begin(Ticket ticket, Plan plan) {
        String ownerId = requireNonNull(ticket.ownerId());
        return database.write(() -> {
            requireOpen(ticket.tenantId(), ownerId);
            return operations.begin(ticket, plan, ownerId);
        });
    }

    /** Gives the owner a reference of its own, under this id, to the source's copy. */
    public Snapshot share(String ownerId, Snapshot source, String snapshotId, boolean listed) {
        return database.write(() -> snapshots.find(snapshotId).orElseGet(() -> {
            requireOpen(source.tenantId(), ownerId);
            snapshots.share(new Snapshots.Identity(snapshotId, listed, ownerId, null), source.snapshotId());
            return snapshots.find(snapshotId).orElseThrow();
        }));
    }

    /** As {@link #share}, unlisted, and with none of the settings that the source passes on. */
    public Snapshot shareBare(String ownerId, Snapshot source) {
        return database.write(() -> {
            requireOpen(source.tenantId(), ownerId);
            return snapshots.find(snapshots.keep(ownerId, source, false)).orElseThrow();
        });
    }

    public void giveSnapshot(String tenantId, String ownerId, String snapshotId) {
        database.update(
                "UPDATE snapshots SET owner_id = NULL, listed = TRUE WHERE snapshot_id = ? AND tenant_id = ? AND owner_id = ?",
                snapshotId,
                tenantId,
                ownerId);
    }

    /** Its lifetime counts from now. */
    public void giveSandbox(String tenantId, String ownerId, String sandboxId) {
        database.update("""
                UPDATE sandboxes SET owner_id = NULL, ran_millis = 0,
                                     running_since_millis = CASE WHEN running_since_millis IS NOT NULL THEN ? END
                WHERE sandbox_id = ? AND tenant_id = ? AND owner_id = ? AND state <> 'destroyed'
                """, clock.millis(), sandboxId, tenantId, ownerId);
    }

    /** Leaves alone one that the owner has given away. */
    public void deleteSnapshot(String tenantId, String ownerId, String snapshotId) {
        database.write(() -> dropSnapshots(tenantId, ownerId, "snapshot_id = ?", snapshotId));
    }

    public Sandbox destroy(String ownerId, Sandbox sandbox) {
        return database.write(() -> {
            sandboxes.markDestroyed(sandbox.sandboxId(), ownerId);
            return sandboxes.reread(sandbox);
        });
    }

    /** Ends all that the owner has. Returns the operations that were under way, whose hosts are still to be cleaned. */
    public List<Operation> close(String tenantId, String ownerId, boolean keepListedSnapshots) {
        return database.write(() -> {
            database.update(
                    "INSERT INTO closed_owners (tenant_id, owner_id) VALUES (?, ?) ON CONFLICT DO NOTHING",
                    tenantId,
                    ownerId);
            List<Operation> underway = ids(
                            "SELECT operation_id FROM operations WHERE tenant_id = ? AND owner_id = ? AND state = 'running'",
                            tenantId,
                            ownerId)
                    .stream()
                    .map(operationId -> operations.abort(tenantId, operationId, CLOSED))
                    .toList();
            ids(
                            "SELECT sandbox_id FROM sandboxes WHERE tenant_id = ? AND owner_id = ? AND state <> 'destroyed'",
                            tenantId,
                            ownerId)
                    .forEach(sandboxId -> sandboxes.markDestroyed(sandboxId, ownerId));
            dropSnapshots(tenantId, ownerId, "NOT (listed AND ?)", keepListedSnapshots);
            database.update("DELETE FROM secret_holds WHERE tenant_id = ? AND owner_id = ?", tenantId, ownerId);
            return underway;
        });
    }

    private int dropSnapshots(String tenantId, String ownerId, String condition, Object parameter) {
        List<String> snapshotIds = ids(
                "SELECT snapshot_id FROM snapshots WHERE tenant_id = ? AND owner_id = ? AND state = 'ready' AND "
                        + condition,
                tenantId,
                ownerId,
                parameter);
        snapshotIds.forEach(snapshotId -> snapshots.drop(snapshotId, ownerId));
        return snapshotIds.size();
    }

    private void requireOpen(String tenantId, String ownerId) {
        if (!ids("SELECT owner_id FROM closed_owners WHERE tenant_id = ? AND owner_id = ?", tenantId, ownerId)
                .isEmpty()) {
            throw new ProblemException(CLOSED);
        }
    }

    private List<String> ids(String query, Object... parameters) {
        return database.sql(query, parameters)
                .query((row, _) -> row.getString(1))
                .list();
    }
}
