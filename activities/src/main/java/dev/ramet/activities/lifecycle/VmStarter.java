package dev.ramet.activities.lifecycle;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.catalog.Catalog;
import dev.ramet.activities.catalog.Operation;
import dev.ramet.activities.catalog.Sandbox;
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
import java.util.HashMap;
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
    private final Optional<Placer> placer;

    VmStarter(Catalog catalog, Hosts hosts, HostSettings networks) {
        this.catalog = catalog;
        this.hosts = hosts;
        this.networks = networks;
        this.placer = hosts.fleet().map(fleet -> new Placer(catalog, fleet));
    }

    /** Returns the host's reason if it has no room. */
    Optional<String> reserve(Operation operation) {
        try {
            placer.ifPresentOrElse(
                    cluster -> cluster.reserve(operation),
                    () -> hosts.byId(operation.hostId()).reserve(operation.newVmIds()));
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
            Map<String, String> placed = catalog.placements().of(operation);
            Calls.forEach(vmIds, vmId -> {
                String hostId = placed.getOrDefault(vmId, operation.hostId());
                List<PhaseTime> phases = hosts.byId(hostId)
                        .restore(forVm(withTemplateOn(hostId, operation, model, request), vmId, network));
                step.ifPresent(timed -> timed.addHostPhases("restore", vmId, phases));
            });
        } catch (ProblemException refusal) {
            requireWanted(operation);
            if (refusal.code() == ProblemCode.SANDBOX_NOT_FOUND && isLost(operation, common.getSnapshotId(), refusal)) {
                throw new ProblemException(
                        ProblemCode.SNAPSHOT_UNUSABLE, "The snapshot is damaged: its host no longer has it.");
            }
            throw explain(operation, refusal);
        }
    }

    /** A VM may have died since it was restored. */
    void requireAllRunning(Operation operation) {
        Map<String, String> placed = catalog.placements().of(operation);
        Map<String, Map<String, SandboxStatus>> listings = new HashMap<>();
        for (String vmId : operation.newVmIds()) {
            String hostId = placed.getOrDefault(vmId, operation.hostId());
            SandboxStatus status =
                    listings.computeIfAbsent(hostId, this::listing).get(vmId);
            if (status == null || status.getState() != SandboxStatus.State.RUNNING) {
                String reason = status == null ? hosts.byId(hostId).absenceReason() : status.getReason();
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

    private boolean isLost(Operation operation, String storedId, ProblemException refusal) {
        if (storedId.isEmpty()) {
            return false;
        }
        if (placer.isEmpty()) {
            return !hosts.byId(operation.hostId())
                    .listStored()
                    .getSnapshotIdsList()
                    .contains(storedId);
        }
        // The host that saved it may have yet to upload it, if that was before it had a bucket.
        HostClient origin = hosts.byId(
                catalog.snapshots().find(storedId).orElseThrow().spec().hostId());
        return refusal.problem().detail().contains(storedId)
                && !origin.listStored().getSnapshotIdsList().contains(storedId);
    }

    /** A template's capture is one host's, and a cluster may have found room on another since it was prepared. */
    private RestoreRequest withTemplateOn(String hostId, Operation operation, Sandbox model, RestoreRequest request) {
        if (placer.isEmpty()
                || operation.kind() != Operation.Kind.CREATE
                || request.getCaptureId().isEmpty()) {
            return request;
        }
        String captureId = hosts.byId(hostId)
                .prepareTemplate(model.spec().template(), model.spec().size(), true)
                .orElseThrow();
        return request.toBuilder().setCaptureId(captureId).build();
    }

    private Map<String, SandboxStatus> listing(String hostId) {
        return hosts.byId(hostId).listSandboxes().stream()
                .collect(Collectors.toMap(SandboxStatus::getSandboxId, Function.identity()));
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
