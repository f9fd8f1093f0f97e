package dev.ramet.activities.admission;

import dev.ramet.activities.catalog.Catalog;
import dev.ramet.activities.catalog.Operation;
import dev.ramet.activities.catalog.Plan;
import dev.ramet.activities.catalog.Sandbox;
import dev.ramet.activities.hosts.Hosts;
import dev.ramet.activities.identity.Ids;
import dev.ramet.activities.json.StrictJson;
import dev.ramet.workflows.snapshot.DeleteSnapshot;
import dev.ramet.workflows.snapshot.PauseSandbox;
import dev.ramet.workflows.snapshot.RestoreSnapshot;
import dev.ramet.workflows.snapshot.ResumeSandbox;
import dev.ramet.workflows.snapshot.RollbackSandbox;
import dev.ramet.workflows.snapshot.SnapshotSandbox;
import java.time.Duration;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Every default and check of the requests that store a sandbox or bring one back, for {@link Admission} to admit. */
public final class SnapshotProposals {
    private static final int MAX_NAME_BYTES = 255;

    private final Catalog catalog;
    private final Requests requests;
    private final Planner planner;

    public SnapshotProposals(Catalog catalog, Hosts hosts) {
        this.catalog = catalog;
        this.requests = new Requests(catalog.tenants());
        this.planner = new Planner(catalog, hosts);
    }

    public Proposal propose(SnapshotSandbox.Request request, String defaultKey) {
        return change(
                requests.tenantOf(request.tenantId(), request.unknownFields()),
                Operation.Kind.SNAPSHOT,
                Requests.key(request.idempotencyKey(), defaultKey),
                request.sandbox(),
                Operation.Details.saving(checkedName(request.name()), true),
                Duration.ZERO);
    }

    public Proposal propose(PauseSandbox.Request request, String defaultKey) {
        return change(
                requests.tenantOf(request.tenantId(), request.unknownFields()),
                Operation.Kind.PAUSE,
                Requests.key(request.idempotencyKey(), defaultKey),
                request.sandbox(),
                Operation.Details.pausing(Boolean.TRUE.equals(request.ifIdle())),
                Duration.ZERO);
    }

    public Proposal propose(ResumeSandbox.Request request, String defaultKey) {
        return change(
                requests.tenantOf(request.tenantId(), request.unknownFields()),
                Operation.Kind.RESUME,
                Requests.key(request.idempotencyKey(), defaultKey),
                request.sandbox(),
                Operation.Details.using(null, Boolean.TRUE.equals(request.diskOnly())),
                SandboxOptions.checkedCapacityTimeout(request.capacityTimeout()));
    }

    public Proposal propose(RollbackSandbox.Request request, String defaultKey) {
        return change(
                requests.tenantOf(request.tenantId(), request.unknownFields()),
                Operation.Kind.ROLLBACK,
                Requests.key(request.idempotencyKey(), defaultKey),
                request.sandbox(),
                Operation.Details.using(
                        Requests.reference("snapshot_id", request.snapshotId()),
                        Boolean.TRUE.equals(request.diskOnly())),
                SandboxOptions.checkedCapacityTimeout(request.capacityTimeout()));
    }

    public Proposal propose(RestoreSnapshot.Request request, String defaultKey) {
        String tenantId = requests.tenantOf(request.tenantId(), request.unknownFields());
        String snapshotId = Requests.reference("snapshot_id", request.snapshotId());
        SandboxOptions options = SandboxOptions.of(
                request.name(),
                request.env(),
                request.labels(),
                request.capacityTimeout(),
                SandboxOptions.checkedTimers(request.idleTimeout(), request.maxLifetime(), request.autoResume()),
                NetworkLimits.change(request));
        int count = options.checkedCount(request.count());
        boolean diskOnly = Boolean.TRUE.equals(request.diskOnly());
        String key = Requests.key(request.idempotencyKey(), defaultKey);
        return new Proposal(
                Requests.ticket(
                        tenantId, Operation.Kind.RESTORE, key, options.digestWith(snapshotId, count, diskOnly), null),
                options.capacityTimeout(),
                () -> planner.restore(catalog.snapshots().resolve(tenantId, snapshotId), count, options, diskOnly));
    }

    public Proposal propose(DeleteSnapshot.Request request, String defaultKey) {
        String tenantId = requests.tenantOf(request.tenantId(), request.unknownFields());
        String snapshotId = Requests.reference("snapshot_id", request.snapshotId());
        String key = Requests.key(request.idempotencyKey(), defaultKey);
        return new Proposal(
                Requests.ticket(tenantId, Operation.Kind.DELETE_SNAPSHOT, key, Ids.digest(snapshotId), null),
                Duration.ZERO,
                () -> new Plan.DeleteSnapshot(catalog.snapshots().resolve(tenantId, snapshotId)));
    }

    public static @Nullable String checkedName(@Nullable String name) {
        return name == null ? null : Limits.requiredText("name", name, MAX_NAME_BYTES);
    }

    private Proposal change(
            String tenantId,
            Operation.Kind kind,
            String key,
            @Nullable String idOrName,
            Operation.Details details,
            Duration capacityTimeout) {
        String target = Requests.reference("sandbox", idOrName);
        // Stored for days: a new field may join the digest only when it is given.
        String digest = Ids.digest(StrictJson.write(Arrays.asList(
                target,
                details.snapshotId(),
                details.snapshotName(),
                details.diskOnly(),
                details.ifIdle(),
                capacityTimeout.toMillis())));
        return new Proposal(Requests.ticket(tenantId, kind, key, digest, null), capacityTimeout, () -> {
            Sandbox sandbox = catalog.sandboxes().resolve(tenantId, target);
            if (details.snapshotId() == null) {
                return new Plan.Change(sandbox.requireAlive(), details);
            }
            catalog.snapshots().resolve(tenantId, details.snapshotId()).requireReady();
            return new Plan.Change(sandbox.requireAliveOrFailed(), details);
        });
    }
}
