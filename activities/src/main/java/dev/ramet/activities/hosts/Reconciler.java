package dev.ramet.activities.hosts;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.catalog.Sandbox;
import dev.ramet.activities.catalog.Sandboxes;
import dev.ramet.proto.host.SandboxStatus;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Mends what a host and the catalog disagree on. It acts on explicit answers alone: silence changes nothing. */
public final class Reconciler {
    private static final Logger LOG = LoggerFactory.getLogger(Reconciler.class);

    private final Sandboxes sandboxes;
    private final Hosts hosts;
    private final Map<String, HostClient> leftovers = new ConcurrentHashMap<>();

    public Reconciler(Sandboxes sandboxes, Hosts hosts) {
        this.sandboxes = sandboxes;
        this.hosts = hosts;
    }

    /**
     * The catalog is read before the host. A sandbox is restored before it is committed, and has its tombstone before
     * it is removed, so one that was running before the listing and still is after it should have been listed.
     */
    public void compare() {
        Map<String, Set<String>> running = sandboxes.runningIdsByHost();
        running.putIfAbsent(hosts.place().getHostId(), Set.of());
        running.forEach((hostId, sandboxIds) -> compareHost(hosts.byId(hostId), sandboxIds));
    }

    /** Removes the destroyed sandboxes that {@link #compare} found. One can take minutes, so it runs apart. */
    public void removeLeftovers() {
        leftovers.forEach((sandboxId, host) -> {
            remove(host, sandboxId);
            leftovers.remove(sandboxId);
        });
    }

    private void compareHost(HostClient host, Set<String> running) {
        Map<String, SandboxStatus> listed = host.listSandboxes().stream()
                .collect(Collectors.toMap(SandboxStatus::getSandboxId, Function.identity()));
        for (String sandboxId : running) {
            SandboxStatus status = listed.get(sandboxId);
            if (status == null) {
                markFailed(sandboxId, Sandboxes.LOST);
            } else if (status.getState() == SandboxStatus.State.FAILED) {
                markFailed(sandboxId, status.getReason());
            }
        }
        for (String sandboxId : listed.keySet()) {
            if (!running.contains(sandboxId) && hasTombstone(sandboxId)) {
                leftovers.put(sandboxId, host);
            }
        }
    }

    private boolean hasTombstone(String sandboxId) {
        return sandboxes
                .find(sandboxId)
                .filter(sandbox -> sandbox.state() == Sandbox.State.DESTROYED)
                .isPresent();
    }

    private void markFailed(String sandboxId, String reason) {
        if (sandboxes.markFailed(sandboxId, reason)) {
            LOG.warn("Sandbox {} has failed: {}", sandboxId, reason);
        }
    }

    private static void remove(HostClient host, String sandboxId) {
        try {
            host.destroy(sandboxId);
        } catch (ProblemException e) {
            LOG.warn("Destroyed sandbox {} is still on its host: {}", sandboxId, e.getMessage());
        }
    }
}
