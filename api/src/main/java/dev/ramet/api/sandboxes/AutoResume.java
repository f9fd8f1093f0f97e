package dev.ramet.api.sandboxes;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.catalog.Operation;
import dev.ramet.activities.catalog.Sandbox;
import dev.ramet.api.access.Caller;
import dev.ramet.workflows.Problem;
import dev.ramet.workflows.ProblemCode;
import java.util.Set;
import org.springframework.stereotype.Component;

/** Resumes a sandbox for a command or a file call, as its tenant would. */
@Component
public final class AutoResume {
    private static final double WAIT_SECONDS = 300;

    /** Passed on, these would ask for a new key, under which a command that has started would run a second time. */
    private static final Set<ProblemCode> ASKING_FOR_NEW_KEY =
            Set.of(ProblemCode.CAPACITY_EXCEEDED, ProblemCode.INTERNAL, ProblemCode.CONFLICT);

    private final Snapshotting snapshotting;

    AutoResume(Snapshotting snapshotting) {
        this.snapshotting = snapshotting;
    }

    public void resume(Sandbox paused) {
        Operation operation;
        try {
            operation = startOrJoin(paused);
        } catch (ProblemException refusal) {
            throw explain(paused, refusal.problem());
        }
        if (operation.problem() != null) {
            throw explain(paused, operation.problem());
        }
        if (operation.state() != Operation.State.SUCCEEDED) {
            throw notResumed(paused, "It is still starting.");
        }
    }

    private Operation startOrJoin(Sandbox paused) {
        // Each try takes a VM id. So the calls that saw this state share a key, and a later try has a new one.
        String key = "wake/%s/%d"
                .formatted(paused.machine().pauseSnapshotId(), paused.machine().laterVmCount());
        return snapshotting
                .resume(
                        new Caller(paused.tenantId(), null),
                        key,
                        paused.sandboxId(),
                        new Snapshotting.Start(null, null),
                        WAIT_SECONDS)
                .operation();
    }

    private static ProblemException explain(Sandbox paused, Problem problem) {
        // The advice is about the resume's key, and the caller would take it for its own.
        return ASKING_FOR_NEW_KEY.contains(problem.code())
                ? notResumed(paused, problem.detail().replace(Problem.NEW_KEY_ADVICE, ""))
                : new ProblemException(problem);
    }

    private static ProblemException notResumed(Sandbox paused, String cause) {
        return new ProblemException(
                ProblemCode.UNAVAILABLE,
                "Sandbox %s has not resumed. %s Try again with the same idempotency key."
                        .formatted(paused.sandboxId(), cause));
    }
}
