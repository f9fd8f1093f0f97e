package dev.ramet.api.sandboxes;

import dev.ramet.activities.admission.SnapshotProposals;
import dev.ramet.activities.catalog.Catalog;
import dev.ramet.activities.catalog.Position;
import dev.ramet.activities.catalog.Snapshot;
import dev.ramet.activities.catalog.Snapshots;
import dev.ramet.activities.identity.Ids;
import dev.ramet.api.access.Caller;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** Reads snapshots. */
@Component
public final class SnapshotInventory {
    private final Snapshots snapshots;

    public record Page(List<Snapshot> snapshots, @Nullable String nextCursor) {}

    SnapshotInventory(Catalog catalog) {
        this.snapshots = catalog.snapshots();
    }

    public Snapshot get(Caller caller, String snapshotId) {
        caller.requireApiKey();
        return snapshots.resolve(caller.tenantId(), snapshotId).requireReady();
    }

    public Page list(
            Caller caller, @Nullable String sandboxId, @Nullable String name, int limit, @Nullable String cursor) {
        caller.requireApiKey();
        List<Snapshot> found = snapshots.list(new Snapshots.Query(
                caller.tenantId(),
                Inventory.checkedSandboxId("sandbox_id", sandboxId),
                SnapshotProposals.checkedName(name),
                Cursors.parse(cursor, Ids::isSnapshot),
                Cursors.rowsToRead(limit)));
        if (found.size() <= limit) {
            return new Page(found, null);
        }
        Snapshot last = found.get(limit - 1);
        return new Page(
                found.subList(0, limit),
                Cursors.after(new Position(last.createdAt().toEpochMilli(), last.snapshotId())));
    }
}
