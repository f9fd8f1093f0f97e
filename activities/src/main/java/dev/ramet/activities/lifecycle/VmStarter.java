package dev.ramet.activities.lifecycle;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.catalog.Catalog;
import dev.ramet.activities.catalog.Operation;
import dev.ramet.activities.catalog.Sandbox;
import dev.ramet.activities.catalog.Sandboxes;
import dev.ramet.activities.hosts.HostClient;
import dev.ramet.activities.hosts.HostPaths;
import dev.ramet.activities.hosts.Hosts;
import dev.ramet.activities.identity.Ids;
import dev.ramet.activities.network.HostSettings;
import dev.ramet.activities.timing.TimedPhase;
import dev.ramet.proto.host.NetworkSettings;
import dev.ramet.proto.host.PhaseTime;
import dev.ramet.proto.host.RestoreRequest;
import dev.ramet.proto.host.SandboxStatus;
import dev.ramet.workflows.ProblemCode;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;

/** Starts an operation's new VMs, and says in the user's terms why they did not start. */
final class VmStarter {
    private final Catalog catalog;
    private final Hosts hosts;
    private final HostSettings networks;

    VmStarter(Catalog catalog, Hosts hosts, HostSettings networks) {
        this.catalog = catalog;
        this.hosts = hosts;
        this.networks = networks;
    }

    /** Returns the host's reason if it has no room. */
    Optional<String> reserve(Operation operation) {
        try {
            hostOf(operation).reserve(operation.newVmIds());
            return Optional.empty();
        } catch (ProblemException refusal) {
            if (refusal.code() == ProblemCode.CAPACITY_EXCEEDED) {
                return Optional.of(refusal.problem().detail());
            }
            throw explain(operation, refusal);
        }
    }

    /**
     * {@code sourceId} names a capture or a snapshot. The VMs take the variables and the network settings of {@code
     * model}, which must have been read after they were reserved: {@link NetworkEnforcer} relies on that.
     */
    void restore(Operation operation, Sandbox model, String sourceId, List<String> vmIds) {
        RestoreRequest.Builder common = RestoreRequest.newBuilder().setTenantId(operation.tenantId());
        catalog.snapshots()
                .find(sourceId)
                .ifPresentOrElse(
                        snapshot -> common.setSnapshotId(snapshot.storedId())
                                .setDiskOnly(operation.details().diskOnly()),
                        () -> common.setCaptureId(sourceId));
        try {
            RestoreRequest request =
                    common.putAllEnv(catalog.sandboxes().envOf(model)).build();
            Function<String, NetworkSettings> network = networks.like(model);
            Optional<TimedPhase> step = TimedPhase.current();
            Calls.forEach(vmIds, vmId -> {
                List<PhaseTime> phases = hostOf(operation).restore(forVm(request, vmId, network));
                step.ifPresent(timed -> timed.addHostPhases("restore", vmId, phases));
            });
        } catch (ProblemException refusal) {
            requireWanted(operation);
            if (refusal.code() == ProblemCode.SANDBOX_NOT_FOUND && isLost(operation, common.getSnapshotId())) {
                throw new ProblemException(
                        ProblemCode.SNAPSHOT_UNUSABLE, "The snapshot is damaged: its host no longer has it.");
            }
            throw explain(operation, refusal);
        }
    }

    /** A VM may have died since it was restored. */
    void requireAllRunning(Operation operation) {
        Map<String, SandboxStatus> listed = hostOf(operation).listSandboxes().stream()
                .collect(Collectors.toMap(SandboxStatus::getSandboxId, Function.identity()));
        for (String vmId : operation.newVmIds()) {
            SandboxStatus status = listed.get(vmId);
            if (status == null || status.getState() != SandboxStatus.State.RUNNING) {
                String reason = status == null ? Sandboxes.LOST : status.getReason();
                throw explain(
                        operation,
                        new ProblemException(
                                ProblemCode.SANDBOX_FAILED,
                                "%s is not running (%s).".formatted(vmId, HostPaths.hide(reason))));
            }
        }
    }

    /** Throws if a sandbox for which the operation starts a VM has been destroyed. */
    void requireWanted(Operation operation) {
        if (operation.newVmId() == null) {
            catalog.sandboxes().requireIntact(operation);
        } else {
            catalog.sandboxes().targetOf(operation).requireAliveOrFailed();
        }
    }

    /** "Not found" or "failed" would read as being about the parent or the old VM, which is well. */
    private ProblemException explain(Operation operation, ProblemException refusal) {
        requireWanted(operation);
        if (refusal.code() == ProblemCode.SANDBOX_NOT_FOUND || refusal.code() == ProblemCode.SANDBOX_FAILED) {
            String what = operation.kind().makesSandboxes() ? "A new sandbox" : "The sandbox's new VM";
            return new ProblemException(ProblemCode.INTERNAL, what + " did not start: " + refusal.getMessage());
        }
        return refusal;
    }

    private boolean isLost(Operation operation, String storedId) {
        return !storedId.isEmpty()
                && !hostOf(operation).listStored().getSnapshotIdsList().contains(storedId);
    }

    private HostClient hostOf(Operation operation) {
        return hosts.byId(operation.hostId());
    }

    private static RestoreRequest forVm(RestoreRequest common, String vmId, Function<String, NetworkSettings> network) {
        String sandboxId = Ids.sandboxOfVm(vmId);
        return common.toBuilder()
                .setSandboxId(vmId)
                .setGuestId(sandboxId.equals(vmId) ? "" : sandboxId)
                .setNetwork(network.apply(sandboxId))
                .build();
    }
}
