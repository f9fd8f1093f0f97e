package dev.ramet.activities.guest;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.catalog.Sandbox;
import dev.ramet.activities.catalog.Sandboxes;
import dev.ramet.workflows.ProblemCode;
import java.time.Duration;
import java.util.function.Predicate;

/** What a call to a guest does about a pause. */
final class Waking {
    private static final Duration PATIENCE = Duration.ofMinutes(5);

    private final Sandboxes sandboxes;
    private final Resumer resumer;
    private final Predicate<Sandbox> wakes;

    Waking(Sandboxes sandboxes, Resumer resumer, Predicate<Sandbox> wakes) {
        this.sandboxes = sandboxes;
        this.resumer = resumer;
        // A drain's pause is none of the user's doing, and no call is to notice it.
        this.wakes = wakes.or(sandbox -> sandbox.machine().moving());
    }

    /** The sandbox once it has a VM to call. One that is pausing still has: a call may yet call off an idle pause. */
    Sandbox awake(Sandbox known) {
        long startNanos = System.nanoTime();
        Sandbox sandbox = known;
        while (!sandbox.requireAlive().runsIn(sandbox.vmId())) {
            if (sandbox.machine().holderId() != null) {
                pause(sandbox, startNanos);
            } else if (wakes.test(sandbox)) {
                resumer.resume(sandbox);
            } else {
                throw sandbox.paused();
            }
            sandbox = sandboxes.reread(sandbox);
        }
        return sandbox;
    }

    /** The sandbox once the pause that has frozen it has succeeded or failed. */
    Sandbox afterPausing(Sandbox frozen) {
        if (!wakes.test(frozen)) {
            throw frozen.paused();
        }
        long startNanos = System.nanoTime();
        Sandbox sandbox = frozen;
        while (sandbox.state() == Sandbox.State.PAUSING) {
            pause(sandbox, startNanos);
            sandbox = sandboxes.reread(sandbox);
        }
        return sandbox;
    }

    private static void pause(Sandbox sandbox, long startNanos) {
        if (System.nanoTime() - startNanos > PATIENCE.toNanos()) {
            throw new ProblemException(
                    ProblemCode.UNAVAILABLE,
                    "Sandbox %s is still %s. Try again with the same idempotency key."
                            .formatted(sandbox.sandboxId(), sandbox.state().wireName()));
        }
        GuestLink.pause();
    }
}
