package dev.ramet.activities.lifecycle;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.catalog.Catalog;
import dev.ramet.activities.catalog.Operation;
import dev.ramet.activities.catalog.Sandbox;
import dev.ramet.activities.catalog.Snapshot;
import dev.ramet.activities.hosts.Hosts;
import dev.ramet.activities.identity.Ids;
import dev.ramet.proto.host.SandboxStatus;
import dev.ramet.workflows.Problem;
import dev.ramet.workflows.ProblemCode;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Removes from hosts what the catalog has given up. Cleaning is over only when the host confirms it, so every refusal
 * comes out as {@code unavailable}.
 */
public final class Cleaner {
    private static final Problem ABANDONED = new Problem(
            ProblemCode.INTERNAL,
            "The workflow was ended without an outcome. The operation was undone" + Problem.NEW_KEY_ADVICE + ".");

    private final Catalog catalog;
    private final Hosts hosts;
    private final Commits commits;

    public Cleaner(Catalog catalog, Hosts hosts, Commits commits) {
        this.catalog = catalog;
        this.hosts = hosts;
        this.commits = commits;
    }

    /** Cleans up after an operation whose outcome is decided, and then records success unless it has failed. */
    public Operation conclude(Operation decided) {
        if (decided.kind() == Operation.Kind.DESTROY) {
            removeSandbox(catalog.sandboxes().targetOf(decided), decided.operationId());
        } else {
            removePlacedVms(
                    decided.hostId(),
                    decided.problem() == null
                            ? Stream.ofNullable(decided.oldVmId()).toList()
                            : decided.newVmIds());
            removeCopiesDroppedBy(decided.operationId());
        }
        Operation operation =
                decided.finished() ? decided : catalog.operations().commit(decided.tenantId(), decided.operationId());
        commits.announce(operation.ticket());
        return operation;
    }

    /** Decides an operation whose workflow is gone: it fails, unless it has taken effect. Calls no host. */
    public Operation abandon(Operation operation) {
        boolean effectiveAtAdmission =
                operation.kind() == Operation.Kind.DESTROY || operation.kind() == Operation.Kind.DELETE_SNAPSHOT;
        return effectiveAtAdmission
                ? operation
                : catalog.operations().abort(operation.tenantId(), operation.operationId(), ABANDONED);
    }

    /** The VMs go first, because deleting the snapshot of a pause would thaw a frozen one. */
    public void removeSandbox(Sandbox destroyed, String destroyerId) {
        Sandbox.Machine machine = destroyed.machine();
        removePlacedVms(
                destroyed.spec().hostId(),
                Stream.of(machine.vmId(), machine.nextVmId())
                        .filter(Objects::nonNull)
                        .toList());
        removeCopiesDroppedBy(destroyerId);
    }

    public void removeVms(String hostId, List<String> vmIds) {
        confirmed(() -> Calls.forEach(vmIds, hosts.byId(hostId)::destroy));
    }

    /** Removes each from where it was placed, or else from the host that is given. */
    void removePlacedVms(String usualHostId, List<String> vmIds) {
        vmIds.stream()
                .collect(Collectors.groupingBy(
                        vmId -> catalog.placements().hostOf(vmId).orElse(usualHostId)))
                .forEach(this::removeVms);
    }

    public void removeCopiesDroppedBy(String dropperId) {
        Calls.forEach(catalog.snapshots().droppedBy(dropperId), this::removeCopy);
    }

    public void removeCopy(Snapshot dropping) {
        deleteCopy(dropping.spec().hostId(), dropping.storedId());
        catalog.snapshots().markRemoved(dropping);
    }

    /** Deleting the copy of a pause thaws the VM that was frozen for it, so one that has been given up goes first. */
    public void deleteCopy(String hostId, String storedId) {
        confirmed(() -> {
            // Only an unlisted snapshot can be a pause.
            catalog.snapshots()
                    .find(storedId)
                    .filter(saved -> !saved.listed())
                    .ifPresent(saved -> removeVms(hostId, formerVmsOf(hostId, saved.sandboxId())));
            hosts.keeperOf(hostId).deleteSnapshot(storedId);
        });
    }

    public void releaseCapture(Operation fork) {
        String hostId = catalog.placements().hostOf(fork.newVmIds().getFirst()).orElse(fork.hostId());
        confirmed(() -> hosts.byId(hostId).releaseCapture(Ids.capture(fork.tenantId(), fork.operationId())));
    }

    private List<String> formerVmsOf(String hostId, String sandboxId) {
        return hosts.byId(hostId).listSandboxes().stream()
                .map(SandboxStatus::getSandboxId)
                .filter(vmId -> Ids.sandboxOfVm(vmId).equals(sandboxId)
                        && catalog.vms().formerUserOf(vmId).isPresent())
                .toList();
    }

    private static void confirmed(Runnable cleanUp) {
        try {
            cleanUp.run();
        } catch (ProblemException refusal) {
            throw new ProblemException(
                    ProblemCode.UNAVAILABLE, refusal.problem().detail());
        }
    }
}
