package dev.ramet.api.sandboxes;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.catalog.Operation;
import dev.ramet.activities.catalog.Sandbox;
import dev.ramet.api.access.Caller;
import dev.ramet.workflows.Problem;
import dev.ramet.workflows.ProblemCode;
import org.springframework.stereotype.Component;

/** Resumes a sandbox for a command or a file call, as its tenant would. */
@Component
public final class AutoResume {
    private static final double WAIT_SECONDS = 300;

    private final Snapshotting snapshotting;

    AutoResume(Snapshotting snapshotting) {
        this.snapshotting = snapshotting;
    }

    public void resume(Sandbox paused) {
        // Each try takes a VM id. So the calls that saw this state share a key, and a later try has a new one.
        String key = "auto-resume/%s/%d"
                .formatted(paused.machine().pauseSnapshotId(), paused.machine().laterVmCount());
        Operation operation = snapshotting
                .resume(
                        new Caller(paused.tenantId(), null),
                        key,
                        paused.sandboxId(),
                        new Snapshotting.Start(null, null),
                        WAIT_SECONDS)
                .operation();
        Problem problem = operation.problem();
        if (problem != null && problem.code() != ProblemCode.CAPACITY_EXCEEDED) {
            throw new ProblemException(problem);
        }
        // "Capacity exceeded" asks for a new key, under which a command would run a second time.
        if (operation.state() != Operation.State.SUCCEEDED) {
            throw new ProblemException(
                    ProblemCode.UNAVAILABLE,
                    "Sandbox %s has not resumed. %s Try again with the same idempotency key."
                            .formatted(
                                    paused.sandboxId(), problem == null ? "It is still starting." : problem.detail()));
        }
    }
}
