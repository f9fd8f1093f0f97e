package dev.ramet.workflows.run;

import dev.ramet.workflows.Problem;
import dev.ramet.workflows.ProblemCode;
import dev.ramet.workflows.Steps;
import dev.ramet.workflows.run.RunActivities.Next;
import dev.ramet.workflows.run.RunActivities.Progress;
import dev.ramet.workflows.run.RunActivities.RunRef;
import io.temporal.activity.ActivityOptions;
import io.temporal.activity.LocalActivityOptions;
import io.temporal.common.RetryOptions;
import io.temporal.failure.ActivityFailure;
import io.temporal.workflow.CancellationScope;
import io.temporal.workflow.Workflow;
import java.time.Duration;

/**
 * Does one piece of a run's work. A step begins as a local activity, which costs no round trip to Temporal. Whatever
 * takes long or meets an outage is an ordinary one, which is retried without limit and adds no history as it waits.
 */
final class RunWork {
    /** Faults, unlike outages, are not expected to pass. After this many in a row the run fails. */
    static final int MAX_FAULTS = 10;

    private static final Duration PAUSE_PER_FAULT = Duration.ofMillis(500);

    private final RunActivities local = Workflow.newLocalActivityStub(
            RunActivities.class,
            LocalActivityOptions.newBuilder()
                    .setStartToCloseTimeout(Duration.ofMinutes(5))
                    .setDoNotIncludeArgumentsIntoMarker(true)
                    .setRetryOptions(
                            RetryOptions.newBuilder().setMaximumAttempts(1).build())
                    .build());

    // A step that outlasts the timeout is only attached to again.
    private final RunActivities patient = Workflow.newActivityStub(
            RunActivities.class,
            ActivityOptions.newBuilder()
                    .setHeartbeatTimeout(Duration.ofSeconds(6))
                    .setStartToCloseTimeout(Duration.ofDays(1))
                    .setRetryOptions(RetryOptions.newBuilder()
                            .setMaximumInterval(Duration.ofSeconds(2))
                            .setInitialInterval(Duration.ofMillis(100))
                            .build())
                    .build());

    private final Steps<RunActivities> steps = new Steps<>(RunActivities.class);

    /** Throws {@link CanceledFailure} on cancellation, without waiting for an ordinary activity to notice. */
    Progress perform(Next next, RunRef run) {
        for (int faults = 1; ; faults++) {
            CancellationScope.throwCanceled();
            try {
                return attempt(next, run);
            } catch (ActivityFailure failure) {
                CancellationScope.throwCanceled();
                if (faults == MAX_FAULTS) {
                    return giveUp(run, Problem.of(failure));
                }
                Workflow.sleep(PAUSE_PER_FAULT.multipliedBy(faults));
            }
        }
    }

    private Progress attempt(Next next, RunRef run) {
        return switch (next) {
            case START -> patient.startRun(run);
            case STEP, WAIT -> tryStep(run);
            case LONG_STEP -> patient.awaitRunStep(run);
            case RECOVER -> patient.recoverRun(run);
            case SEAL -> patient.sealRun(run);
            case CLOSE -> throw new IllegalArgumentException("A run that is closing has no work");
        };
    }

    private Progress tryStep(RunRef run) {
        try {
            return local.tryRunStep(run);
        } catch (ActivityFailure _) {
            return new Progress(Next.LONG_STEP, 0);
        }
    }

    private Progress giveUp(RunRef run, Problem last) {
        Problem problem = new Problem(
                ProblemCode.INTERNAL, "The run gave up after %d attempts. %s".formatted(MAX_FAULTS, last.detail()));
        steps.insist(activities -> activities.requestRunFailure(run, problem));
        return new Progress(Next.CLOSE, 0);
    }
}
