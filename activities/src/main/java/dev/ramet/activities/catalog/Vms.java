package dev.ramet.activities.catalog;

import dev.ramet.activities.identity.Ids;
import java.util.List;
import java.util.Optional;

/** What the catalog says of the VMs on hosts. */
public final class Vms {
    private final Database database;
    private final Sandboxes sandboxes;

    /** {@code idleTimeoutMillis} is zero if it is not to be paused now, however idle it is. */
    public record Running(String vmId, String tenantId, String hostId, long idleTimeoutMillis, long networkRevision) {}

    Vms(Database database, Sandboxes sandboxes) {
        this.database = database;
        this.sandboxes = sandboxes;
    }

    public List<Running> running() {
        return database.sql("""
                        SELECT vm_id, tenant_id, host_id, holder_id, idle_timeout_millis, max_lifetime_millis, auto_resume,
                       network_revision
                        FROM sandboxes WHERE state = 'running'
                        """)
                .query((row, _) -> new Running(
                        row.getString("vm_id"),
                        row.getString("tenant_id"),
                        row.getString("host_id"),
                        row.getString("holder_id") == null ? Columns.timers(row).idleTimeoutOrDefaultMillis() : 0,
                        row.getLong("network_revision")))
                .list();
    }

    /** Some of the sandboxes that run on a host, and that no operation is changing. */
    public List<Sandbox> movableOn(String hostId, int limit) {
        return new SandboxRows(database)
                .select(
                        "state = 'running' AND host_id = ? AND holder_id IS NULL ORDER BY sandbox_id LIMIT ?",
                        hostId,
                        limit);
    }

    /** Those that a drain has begun to pause, and that do not run again yet. */
    public List<Sandbox> moving() {
        return new SandboxRows(database).select("moving AND state IN ('pausing', 'paused', 'resuming')");
    }

    /** Where an evaluation's or a run's sandboxes are, or were last. */
    public List<String> hostsOfOwner(String tenantId, String ownerId) {
        return database.sql(
                        "SELECT DISTINCT host_id FROM sandboxes WHERE tenant_id = ? AND owner_id = ?",
                        tenantId,
                        ownerId)
                .query((row, _) -> row.getString(1))
                .list();
    }

    /** The sandbox that was given this VM and will never use it again. Empty for an id that was never given out. */
    public Optional<Sandbox> formerUserOf(String vmId) {
        return sandboxes
                .find(Ids.sandboxOfVm(vmId))
                .filter(sandbox -> Ids.numberOfVm(vmId) <= sandbox.machine().laterVmCount())
                .filter(sandbox -> switch (sandbox.state()) {
                    case DESTROYED -> true;
                    case PAUSED, RESUMING -> !vmId.equals(sandbox.machine().nextVmId());
                    case CREATING, RUNNING, PAUSING, FAILED ->
                        !vmId.equals(sandbox.machine().nextVmId()) && !vmId.equals(sandbox.vmId());
                });
    }
}
