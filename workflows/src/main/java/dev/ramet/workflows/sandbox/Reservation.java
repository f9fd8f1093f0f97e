package dev.ramet.workflows.sandbox;

import dev.ramet.workflows.Problem;
import dev.ramet.workflows.ProblemCode;
import dev.ramet.workflows.Steps;
import dev.ramet.workflows.sandbox.SandboxActivities.Admitted;
import io.temporal.failure.ActivityFailure;

/** Room on the host for an operation's new VMs. One capacity_timeout covers every wait for it. */
public final class Reservation {
    private final Patience patience;

    private Reservation(Patience patience) {
        this.patience = patience;
    }

    /** Returns once the host holds what the VMs need to start. */
    public static Reservation await(Steps<SandboxActivities> steps, Admitted admitted) {
        Reservation reservation = new Reservation(new Patience(admitted.capacityTimeoutMillis()));
        while (true) {
            String shortage = steps.get(activities -> activities.reserve(admitted.operation()))
                    .shortage();
            if (shortage == null) {
                return reservation;
            }
            reservation.pauseOrGiveUp(shortage);
        }
    }

    /** Repeats a step that restores a snapshot until its pages fit. The host claims room for them only as it loads. */
    public void loadSnapshot(Runnable step) {
        while (true) {
            try {
                step.run();
                return;
            } catch (ActivityFailure failure) {
                Problem problem = Problem.of(failure);
                if (problem.code() != ProblemCode.CAPACITY_EXCEEDED) {
                    throw failure;
                }
                pauseOrGiveUp(problem.detail());
            }
        }
    }

    private void pauseOrGiveUp(String shortage) {
        if (!patience.pause()) {
            String advice = "Destroy or pause some sandboxes, ask for less, or raise capacity_timeout.";
            throw new Problem(
                            ProblemCode.CAPACITY_EXCEEDED, "The host has no room (%s). %s".formatted(shortage, advice))
                    .toFailure();
        }
    }
}
