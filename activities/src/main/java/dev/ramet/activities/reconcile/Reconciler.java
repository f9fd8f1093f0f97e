package dev.ramet.activities.reconcile;

import dev.ramet.activities.catalog.Catalog;
import dev.ramet.activities.catalog.Snapshot;
import dev.ramet.activities.catalog.Vms;
import dev.ramet.activities.hosts.HostClient;
import dev.ramet.activities.hosts.Hosts;
import dev.ramet.activities.lifecycle.Calls;
import dev.ramet.activities.lifecycle.Cleaner;
import dev.ramet.activities.lifecycle.NetworkEnforcer;
import dev.ramet.proto.host.SandboxStatus;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Mends what a host and the catalog disagree on. It acts on explicit answers alone: silence changes nothing. */
public final class Reconciler {
    private static final Logger LOG = LoggerFactory.getLogger(Reconciler.class);
    private static final int COPIES_A_ROUND = 200;

    private final Catalog catalog;
    private final Hosts hosts;
    private final Cleaner cleaner;
    private final IdlePauses idlePauses;
    private final NetworkEnforcer networks;
    private final Chores networkPushes = new Chores("Updating the network of VM");
    private final Chores vmRemovals = new Chores("Removing VM");
    private final Chores copyRemovals = new Chores("Removing stored snapshot");

    public Reconciler(Catalog catalog, Hosts hosts, Cleaner cleaner, IdlePauses idlePauses, NetworkEnforcer networks) {
        this.catalog = catalog;
        this.hosts = hosts;
        this.cleaner = cleaner;
        this.idlePauses = idlePauses;
        this.networks = networks;
    }

    /**
     * The catalog is read before the host. A VM is restored before a sandbox runs in it, and is given up for good before
     * it is removed, so one that a sandbox ran in before the listing and still does after it should have been listed.
     */
    public void compare() {
        Map<String, List<Vms.Running>> running =
                new HashMap<>(catalog.vms().running().stream().collect(Collectors.groupingBy(Vms.Running::hostId)));
        hosts.answeringIds().forEach(hostId -> running.putIfAbsent(hostId, List.of()));
        Set<String> listed = ConcurrentHashMap.newKeySet();
        Calls.forEachDespiteFailures(
                running.keySet().stream()
                        .filter(hostId -> !hosts.isSilent(hostId))
                        .toList(),
                hostId -> compareHost(hostId, running.getOrDefault(hostId, List.of()), listed));
        idlePauses.forgetAllBut(listed);
    }

    /** Removes the copies whose last snapshot has been deleted. */
    public void removeDroppedCopies() {
        for (Snapshot dropping : catalog.snapshots().dropping(COPIES_A_ROUND)) {
            copyRemovals.start(dropping.storedId(), () -> cleaner.removeCopy(dropping));
        }
    }

    private void compareHost(String hostId, List<Vms.Running> running, Set<String> listed) {
        HostClient host = hosts.byId(hostId);
        Map<String, SandboxStatus> unexplained = new HashMap<>();
        host.listSandboxes().forEach(status -> unexplained.put(status.getSandboxId(), status));
        listed.addAll(unexplained.keySet());
        for (Vms.Running vm : running) {
            SandboxStatus status = unexplained.remove(vm.vmId());
            if (status == null) {
                markFailed(vm.vmId(), host.absenceReason());
            } else if (status.getState() == SandboxStatus.State.FAILED) {
                markFailed(vm.vmId(), status.getReason());
            } else {
                idlePauses.observe(vm, status.getIdleMillis());
                pushNetworkIfBehind(vm, status);
            }
        }
        if (!running.isEmpty() && !host.isLost()) {
            catalog.meter().noteSeen(hostId);
        }
        for (String vmId : unexplained.keySet()) {
            // A placement that a crash cut short leaves reservations beside the ones that count.
            if (catalog.vms().formerUserOf(vmId).isPresent()
                    || catalog.placements()
                            .hostOf(vmId)
                            .filter(placed -> !placed.equals(hostId))
                            .isPresent()) {
                vmRemovals.start(vmId, () -> cleaner.removeVms(hostId, List.of(vmId)));
            }
        }
    }

    private void pushNetworkIfBehind(Vms.Running vm, SandboxStatus status) {
        if (status.getState() == SandboxStatus.State.RUNNING
                && status.hasNetworkRevision()
                && status.getNetworkRevision() < vm.networkRevision()) {
            networkPushes.start(vm.vmId(), () -> networks.push(vm.vmId()));
        }
    }

    private void markFailed(String vmId, String reason) {
        if (catalog.sandboxes().markFailed(vmId, reason)) {
            LOG.warn("The sandbox in VM {} has failed: {}", vmId, reason);
        }
    }
}
