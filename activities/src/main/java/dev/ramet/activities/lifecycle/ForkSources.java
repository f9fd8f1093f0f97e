package dev.ramet.activities.lifecycle;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.catalog.Catalog;
import dev.ramet.activities.catalog.Operation;
import dev.ramet.activities.catalog.Sandbox;
import dev.ramet.activities.hosts.HostClient;
import dev.ramet.activities.hosts.Hosts;
import dev.ramet.activities.identity.Ids;
import dev.ramet.activities.timing.TimedPhase;
import dev.ramet.proto.host.PhaseTime;
import dev.ramet.workflows.ProblemCode;
import java.time.Duration;
import java.util.List;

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

    /** Returns the id of a capture, or of a pin on the parent's pause. A repeat returns the same, as children may run. */
    String capture(Operation fork, Sandbox.Spec child) {
        HostClient host = hosts.byId(fork.hostId());
        String captureId = Ids.capture(fork.tenantId(), fork.operationId());
        long startNanos = System.nanoTime();
        while (catalog.snapshots().find(fork.ownSnapshotId()).isEmpty()) {
            Sandbox parent = catalog.sandboxes().targetOf(fork).requireAlive();
            requireSameShape(parent, child);
            if (parent.runsIn(parent.vmId())) {
                if (tryCapture(host, parent, captureId)) {
                    return captureId;
                }
                Calls.pause(startNanos, PATIENCE, "Sandbox %s is still pausing.".formatted(parent.sandboxId()));
            } else if (host.listStored().getCaptureIdsList().contains(captureId)) {
                return captureId;
            } else if (catalog.transitions().pinPause(fork).finished()) {
                throw SandboxLifecycle.finished(fork);
            }
        }
        return fork.ownSnapshotId();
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
