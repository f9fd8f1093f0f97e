package dev.ramet.activities.lifecycle;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.catalog.Catalog;
import dev.ramet.activities.catalog.Operation;
import dev.ramet.activities.catalog.Sandbox;
import dev.ramet.activities.catalog.Snapshot;
import dev.ramet.activities.catalog.Transitions;
import dev.ramet.activities.hosts.HostClient;
import dev.ramet.activities.hosts.Hosts;
import dev.ramet.activities.identity.Ids;
import dev.ramet.activities.timing.TimedPhase;
import dev.ramet.proto.host.PhaseTime;
import dev.ramet.proto.host.SaveSnapshotRequest;
import dev.ramet.workflows.ProblemCode;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Fixes the instant that a fork's children start from. It holds no lock, so it follows its parent through any change. */
final class ForkSources {
    /** For each attempt of the step. With its retries, a fork waits out a pause of half an hour. */
    private static final Duration PATIENCE = Duration.ofSeconds(30);

    private final Catalog catalog;
    private final Hosts hosts;

    ForkSources(Catalog catalog, Hosts hosts) {
        this.catalog = catalog;
        this.hosts = hosts;
    }

    /**
     * Returns the id of a capture, if the children are all on their parent's host, or else of a snapshot: the fork's own,
     * or a pin on the parent's pause. A repeat returns the same, as children may run.
     */
    String capture(Operation fork, Sandbox.Spec child) {
        HostClient host = hosts.byId(child.hostId());
        boolean together = Set.copyOf(catalog.placements().of(fork).values()).size() <= 1;
        String captureId = Ids.capture(fork.tenantId(), fork.operationId());
        long startNanos = System.nanoTime();
        while (true) {
            Optional<Snapshot> own = catalog.snapshots().find(fork.ownSnapshotId());
            if (own.isPresent() && own.get().state() != Snapshot.State.SAVING) {
                return fork.ownSnapshotId();
            }
            Sandbox parent = catalog.sandboxes().targetOf(fork).requireAlive();
            requireSameShape(parent, child);
            boolean runs = parent.runsIn(parent.vmId());
            if (own.isPresent()) {
                if (!trySave(fork, parent, own.get().spec().hostId())) {
                    awaitPause(parent, startNanos);
                }
            } else if (runs
                    && together
                    && (hosts.fleet().isEmpty() || parent.spec().hostId().equals(child.hostId()))) {
                if (tryCapture(host, parent, captureId)) {
                    return captureId;
                }
                awaitPause(parent, startNanos);
            } else if (together && host.listStored().getCaptureIdsList().contains(captureId)) {
                return captureId;
            } else {
                Transitions transitions = catalog.transitions();
                requireUnfinished(
                        runs ? transitions.beginForkSnapshot(fork, parent.vmId()) : transitions.pinPause(fork));
            }
        }
    }

    /** False if the VM is frozen, or is no longer the parent's. */
    private boolean trySave(Operation fork, Sandbox parent, String hostId) {
        try {
            long addedBytes = hosts.byId(hostId)
                    .saveSnapshot(SaveSnapshotRequest.newBuilder()
                            .setSandboxId(parent.vmId())
                            .setSnapshotId(fork.ownSnapshotId())
                            .build());
            requireUnfinished(catalog.transitions().commitForkSnapshot(fork, addedBytes));
            return true;
        } catch (ProblemException refusal) {
            Sandbox now = catalog.sandboxes().reread(parent);
            boolean stillThere =
                    now.runsIn(parent.vmId()) && now.spec().hostId().equals(hostId);
            if (refusal.code() == ProblemCode.UNAVAILABLE
                    || (stillThere && refusal.code() != ProblemCode.SANDBOX_PAUSED)) {
                throw catalog.sandboxes().explain(parent, refusal);
            }
            if (!stillThere) {
                requireUnfinished(catalog.transitions().forgetForkSnapshot(fork, hostId));
            }
            return false;
        }
    }

    private static void awaitPause(Sandbox parent, long startNanos) {
        Calls.pause(startNanos, PATIENCE, "Sandbox %s is still pausing.".formatted(parent.sandboxId()));
    }

    private static void requireUnfinished(Operation fork) {
        if (fork.finished()) {
            throw SandboxLifecycle.finished(fork);
        }
    }

    private static void requireSameShape(Sandbox parent, Sandbox.Spec child) {
        if (!parent.spec().template().equals(child.template())
                || !parent.spec().size().equals(child.size())) {
            throw new ProblemException(
                    ProblemCode.CONFLICT,
                    "Sandbox %s was rolled back to another template or size during the fork."
                            .formatted(parent.sandboxId()));
        }
    }

    /** False if the VM is frozen, or is no longer the parent's. */
    private boolean tryCapture(HostClient host, Sandbox parent, String captureId) {
        try {
            List<PhaseTime> phases = host.capture(parent.vmId(), captureId);
            TimedPhase.current().ifPresent(step -> step.addHostPhases("capture", parent.vmId(), phases));
            return true;
        } catch (ProblemException refusal) {
            if (refusal.code() == ProblemCode.SANDBOX_PAUSED
                    || !catalog.sandboxes().reread(parent).runsIn(parent.vmId())) {
                return false;
            }
            throw catalog.sandboxes().explain(parent, refusal);
        }
    }
}
