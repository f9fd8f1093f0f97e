package dev.ramet.activities.owned;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.admission.Limits;
import dev.ramet.activities.admission.Planner;
import dev.ramet.activities.admission.SandboxOptions;
import dev.ramet.activities.admission.Shape;
import dev.ramet.activities.catalog.Catalog;
import dev.ramet.activities.catalog.NetworkChange;
import dev.ramet.activities.catalog.Operation;
import dev.ramet.activities.catalog.Operation.Details;
import dev.ramet.activities.catalog.Operation.Kind;
import dev.ramet.activities.catalog.Plan;
import dev.ramet.activities.catalog.Sandbox;
import dev.ramet.activities.catalog.Snapshot;
import dev.ramet.activities.catalog.Timers;
import dev.ramet.activities.hosts.HostClient;
import dev.ramet.activities.hosts.Hosts;
import dev.ramet.activities.identity.Ids;
import dev.ramet.activities.lifecycle.Cleaner;
import dev.ramet.activities.owned.OwnedSandboxes.Options;
import dev.ramet.activities.owned.OwnedSandboxes.Owner;
import dev.ramet.proto.host.SandboxStatus;
import dev.ramet.proto.host.Template;
import dev.ramet.workflows.ProblemCode;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Supplier;

/** Owned sandboxes and snapshots as the catalog's ordinary rows, marked with their owner. */
public final class CatalogOwnedSandboxes implements OwnedSandboxes {
    private static final int MAX_SOURCE_BYTES = 255;

    private final Catalog catalog;
    private final Hosts hosts;
    private final Planner planner;
    private final OwnerOperations operations;
    private final Cleaner cleaner;

    public CatalogOwnedSandboxes(Catalog catalog, Hosts hosts, OwnerOperations operations, Cleaner cleaner) {
        this.catalog = catalog;
        this.hosts = hosts;
        this.planner = new Planner(catalog, hosts);
        this.operations = operations;
        this.cleaner = cleaner;
    }

    @Override
    public String resolveSource(String tenantId, String sandboxOrSnapshot) {
        String source = Limits.requiredText("source", sandboxOrSnapshot, MAX_SOURCE_BYTES);
        // A sandbox's name may look like a snapshot's id.
        boolean isSnapshot = Ids.isSnapshot(source)
                && (catalog.snapshots()
                                .find(source)
                                .filter(found -> found.tenantId().equals(tenantId))
                                .isPresent()
                        || catalog.sandboxes().findLive(tenantId, source).isEmpty());
        return isSnapshot
                ? catalog.snapshots().resolve(tenantId, source).requireReady().snapshotId()
                : catalog.sandboxes().resolve(tenantId, source).requireAlive().sandboxId();
    }

    @Override
    public void checkTemplate(String tenantId, Template template) {
        planner.check(tenantId, shapeOf(template));
    }

    @Override
    public String capture(Owner owner, String key, String sourceId, boolean listed) {
        if (Ids.isSnapshot(sourceId)) {
            return catalog.owners()
                    .share(owner.ownerId(), snapshotOf(owner, sourceId), referenceId(owner, key), listed)
                    .snapshotId();
        }
        return change(owner, Kind.SNAPSHOT, key, sourceId, () -> Details.saving(null, listed))
                .ownSnapshotId();
    }

    @Override
    public void giveSnapshot(Owner owner, String snapshotId) {
        catalog.owners().giveSnapshot(owner.tenantId(), owner.ownerId(), snapshotId);
    }

    @Override
    public void deleteSnapshot(Owner owner, String snapshotId) {
        catalog.owners().deleteSnapshot(owner.tenantId(), owner.ownerId(), snapshotId);
    }

    @Override
    public void discardCapture(Owner owner, String key) {
        deleteSnapshot(
                owner,
                operations
                        .stop(owner, Kind.SNAPSHOT, key)
                        .map(Operation::ownSnapshotId)
                        .orElse(referenceId(owner, key)));
    }

    @Override
    public Sandbox restore(Owner owner, String key, String snapshotId, Options options) {
        return sandboxOf(operations.run(owner, Kind.RESTORE, key, () -> {
            Snapshot source = snapshotOf(owner, snapshotId);
            return planner.restore(source, 1, checked(withOwnLabels(owner, source, options)), false);
        }));
    }

    @Override
    public Sandbox create(Owner owner, String key, Template template, Options options) {
        return sandboxOf(operations.run(
                owner, Kind.CREATE, key, () -> planner.create(owner.tenantId(), shapeOf(template), checked(options))));
    }

    @Override
    public Sandbox rollback(Owner owner, String key, String sandboxId, String snapshotId) {
        return sandboxOf(change(
                owner,
                Kind.ROLLBACK,
                key,
                sandboxId,
                () -> Details.using(snapshotOf(owner, snapshotId).snapshotId(), false)));
    }

    @Override
    public void pause(Owner owner, String sandboxId) {
        Sandbox sandbox = catalog.sandboxes().resolve(owner.tenantId(), sandboxId);
        changeUnlessDead(owner, Kind.PAUSE, sandbox.vmId(), sandbox);
    }

    @Override
    public Sandbox awake(Owner owner, String sandboxId) {
        Sandbox sandbox = catalog.sandboxes().resolve(owner.tenantId(), sandboxId);
        return switch (sandbox.state()) {
            case PAUSING, PAUSED, RESUMING ->
                changeUnlessDead(
                        owner, Kind.RESUME, requireNonNull(sandbox.machine().pauseSnapshotId()), sandbox);
            case RUNNING -> confirmed(sandbox);
            case CREATING, FAILED, DESTROYED -> sandbox;
        };
    }

    @Override
    public void destroy(Owner owner, String sandboxId) {
        Sandbox sandbox = catalog.sandboxes().resolve(owner.tenantId(), sandboxId);
        if (owner.ownerId().equals(sandbox.ownerId())) {
            cleaner.removeSandbox(catalog.owners().destroy(owner.ownerId(), sandbox), owner.ownerId());
        }
    }

    @Override
    public void giveSandbox(Owner owner, String sandboxId) {
        catalog.owners().giveSandbox(owner.tenantId(), owner.ownerId(), sandboxId);
    }

    @Override
    public void close(Owner owner, boolean keepListedSnapshots) {
        catalog.owners()
                .close(owner.tenantId(), owner.ownerId(), keepListedSnapshots)
                .forEach(cleaner::conclude);
        catalog.vms().hostsOfOwner(owner.tenantId(), owner.ownerId()).forEach(hostId -> removeVmsOf(owner, hostId));
        cleaner.removeCopiesDroppedBy(owner.ownerId());
    }

    private void removeVmsOf(Owner owner, String hostId) {
        List<String> vmIds = hosts.byId(hostId).listSandboxes().stream()
                .map(SandboxStatus::getSandboxId)
                .filter(vmId -> catalog.vms()
                        .formerUserOf(vmId)
                        .filter(sandbox -> owner.ownerId().equals(sandbox.ownerId()))
                        .isPresent())
                .toList();
        cleaner.removeVms(hostId, vmIds);
    }

    /** A pause is keyed by the VM that it ends, and a resume by the pause. */
    private Sandbox changeUnlessDead(Owner owner, Kind kind, String key, Sandbox sandbox) {
        try {
            return sandboxOf(change(owner, kind, key, sandbox.sandboxId(), () -> Details.NONE));
        } catch (ProblemException refusal) {
            if (refusal.code() == ProblemCode.SANDBOX_NOT_FOUND || refusal.code() == ProblemCode.SANDBOX_FAILED) {
                return catalog.sandboxes().reread(sandbox);
            }
            throw refusal;
        }
    }

    private Sandbox confirmed(Sandbox running) {
        HostClient host = hosts.byId(running.spec().hostId());
        Optional<SandboxStatus> status = host.statusOf(running.vmId());
        if (status.isPresent() && status.get().getState() != SandboxStatus.State.FAILED) {
            return running;
        }
        catalog.sandboxes()
                .markFailed(running.vmId(), status.map(SandboxStatus::getReason).orElse(host.absenceReason()));
        return catalog.sandboxes().reread(running);
    }

    private Operation change(Owner owner, Kind kind, String key, String sandboxId, Supplier<Details> details) {
        return operations.run(
                owner,
                kind,
                key,
                () -> new Plan.Change(catalog.sandboxes().resolve(owner.tenantId(), sandboxId), details.get()));
    }

    /** One of the owner's own, or one that users see. */
    private Snapshot snapshotOf(Owner owner, String snapshotId) {
        return catalog.snapshots()
                .find(snapshotId)
                .filter(found -> found.tenantId().equals(owner.tenantId())
                        && owner.ownerId().equals(found.ownerId()))
                .orElseGet(() -> catalog.snapshots().resolve(owner.tenantId(), snapshotId));
    }

    /** An owner's labels are not inherited, but a sandbox that it brings back is still the same one to it. */
    private Options withOwnLabels(Owner owner, Snapshot source, Options options) {
        Map<String, String> labels = new TreeMap<>();
        catalog.sandboxes()
                .find(source.sandboxId())
                .filter(saved -> owner.ownerId().equals(saved.ownerId()))
                .ifPresent(_ -> labels.putAll(source.spec().labels()));
        labels.putAll(options.labels());
        return options.withLabels(labels);
    }

    private Sandbox sandboxOf(Operation operation) {
        return catalog.sandboxes().of(operation).getFirst();
    }

    private static String referenceId(Owner owner, String key) {
        return Ids.derive("sn", owner.tenantId(), owner.ownerId(), key);
    }

    private static Shape shapeOf(Template template) {
        return Shape.of(template.name(), template.vcpus(), template.memoryMib(), template.diskMib());
    }

    private static SandboxOptions checked(Options options) {
        return SandboxOptions.of(
                null,
                options.env(),
                options.labels(),
                0.0,
                Timers.UNSET,
                requireNonNullElse(options.network(), NetworkChange.NONE));
    }
}
