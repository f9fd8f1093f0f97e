package dev.ramet.activities.lifecycle;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.catalog.Catalog;
import dev.ramet.activities.catalog.Sandbox;
import dev.ramet.activities.hosts.Hosts;
import dev.ramet.activities.identity.Ids;
import dev.ramet.activities.network.HostSettings;
import dev.ramet.proto.host.ConfigureNetworkRequest;
import dev.ramet.proto.host.SandboxStatus;
import dev.ramet.workflows.ProblemCode;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Brings VMs up to the network settings that the catalog has.
 *
 * <p>A VM is named in the catalog, then reserved on its host, and only then are the settings for its restore read. So
 * after a change, a VM that the catalog does not name or its host does not list will start with it. The others are
 * waited for while they start, and are then told.
 */
public final class NetworkEnforcer {
    /** The VM is between two states, or its host is restarting. The next listing says what became of it. */
    private static final Set<ProblemCode> PASSING = Set.of(
            ProblemCode.UNAVAILABLE,
            ProblemCode.SANDBOX_PAUSED,
            ProblemCode.SANDBOX_NOT_FOUND,
            ProblemCode.SANDBOX_FAILED);

    private static final String NOT_IN_FORCE = "The change is recorded, but is not in force yet. ";

    private final Catalog catalog;
    private final Hosts hosts;
    private final HostSettings settings;
    private final Duration patience;

    public NetworkEnforcer(Catalog catalog, Hosts hosts, HostSettings settings, Duration patience) {
        this.catalog = catalog;
        this.hosts = hosts;
        this.settings = settings;
        this.patience = patience;
    }

    /** Returns once no VM of the sandbox, or of a fork of it that was under way, runs or can start with older settings. */
    public void awaitInForce(String sandboxId) {
        long startNanos = System.nanoTime();
        while (true) {
            try {
                enforce(sandboxId);
                return;
            } catch (ProblemException obstacle) {
                String detail = NOT_IN_FORCE + obstacle.problem().detail().replace(" Try again.", "");
                if (!PASSING.contains(obstacle.code())) {
                    throw new ProblemException(ProblemCode.UNAVAILABLE, detail);
                }
                Calls.pause(startNanos, patience, detail);
            }
        }
    }

    /** Sends a VM its sandbox's settings as they are now. */
    public void push(String vmId) {
        Sandbox sandbox = catalog.sandboxes().find(Ids.sandboxOfVm(vmId)).orElseThrow();
        hosts.byId(hostOf(vmId, sandbox))
                .configureNetwork(ConfigureNetworkRequest.newBuilder()
                        .setSandboxId(vmId)
                        .setNetwork(settings.of(sandbox))
                        .putAllEnv(catalog.sandboxes().envOf(sandbox))
                        .build());
    }

    private void enforce(String sandboxId) {
        Map<String, Sandbox> byVm = new HashMap<>();
        catalog.networks()
                .reachedByChangesTo(sandboxId)
                .forEach(sandbox -> vmsOf(sandbox).forEach(vmId -> byVm.put(vmId, sandbox)));
        List<String> toTell = new ArrayList<>();
        List<String> toAwait = new ArrayList<>();
        for (SandboxStatus status : statusesOf(byVm)) {
            Sandbox sandbox = byVm.get(status.getSandboxId());
            if (sandbox == null || status.getState() == SandboxStatus.State.FAILED) {
                continue;
            }
            boolean running = status.getState() == SandboxStatus.State.RUNNING;
            boolean behind = status.hasNetworkRevision() && status.getNetworkRevision() < sandbox.networkRevision();
            // A listing may show a revision that another caller is still applying, and only a call waits for that.
            boolean own = status.hasNetworkRevision() && sandbox.sandboxId().equals(sandboxId);
            if (running && (behind || own)) {
                toTell.add(status.getSandboxId());
            } else if (behind || status.getState() == SandboxStatus.State.STARTING) {
                toAwait.add(sandbox.sandboxId());
            }
        }
        Calls.forEach(toTell, this::push);
        if (!toAwait.isEmpty()) {
            throw new ProblemException(
                    ProblemCode.UNAVAILABLE, "Sandbox %s is still starting or pausing.".formatted(toAwait.getFirst()));
        }
    }

    private String hostOf(String vmId, Sandbox sandbox) {
        return catalog.placements().hostOf(vmId).orElse(sandbox.spec().hostId());
    }

    private List<SandboxStatus> statusesOf(Map<String, Sandbox> byVm) {
        return byVm.entrySet().stream()
                .map(vm -> hostOf(vm.getKey(), vm.getValue()))
                .distinct()
                .flatMap(hostId -> hosts.byId(hostId).listSandboxes().stream())
                .toList();
    }

    /** The VMs in which its guest runs, or may come to. */
    private static List<String> vmsOf(Sandbox sandbox) {
        List<String> vmIds = new ArrayList<>();
        if (sandbox.state() == Sandbox.State.CREATING || sandbox.runsIn(sandbox.vmId())) {
            vmIds.add(sandbox.vmId());
        }
        if (sandbox.machine().nextVmId() != null) {
            vmIds.add(sandbox.machine().nextVmId());
        }
        return vmIds;
    }
}
