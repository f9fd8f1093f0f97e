package dev.ramet.workflows.sandbox;

import dev.ramet.workflows.Problem;
import dev.ramet.workflows.sandbox.SandboxActivities.Admitted;
import io.temporal.activity.ActivityOptions;
import io.temporal.activity.LocalActivityOptions;
import io.temporal.common.RetryOptions;
import io.temporal.failure.ActivityFailure;
import io.temporal.failure.ApplicationFailure;
import io.temporal.workflow.CancellationScope;
import io.temporal.workflow.Workflow;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * Runs each step first as a local activity, which costs no round trip to Temporal. If that meets an outage, the step
 * is retried as an ordinary activity, which holds no workflow task, adds no history as it waits, and can be cancelled.
 */
final class Steps {
    /** With the intervals below, about two minutes of outage. */
    static final int MAX_ATTEMPTS = 60;

    private static final int UNLIMITED_ATTEMPTS = 0;
    private static final Duration STEP_TIMEOUT = Duration.ofMinutes(30);

    private final SandboxActivities local = Workflow.newLocalActivityStub(
            SandboxActivities.class,
            LocalActivityOptions.newBuilder()
                    .setStartToCloseTimeout(STEP_TIMEOUT)
                    .setRetryOptions(
                            RetryOptions.newBuilder().setMaximumAttempts(1).build())
                    .setDoNotIncludeArgumentsIntoMarker(true)
                    .build());
    private final SandboxActivities bounded = ordinary(MAX_ATTEMPTS, Duration.ofSeconds(2));
    private final SandboxActivities unbounded = ordinary(UNLIMITED_ATTEMPTS, Duration.ofSeconds(5));

    /**
     * Admission ignores cancellation. A lost attempt may have admitted the operation already, and only a workflow that
     * knows the operation can undo it.
     */
    Admitted admit(Function<SandboxActivities, Admitted> step) {
        try {
            return detached(() -> localThen(bounded, step));
        } catch (ActivityFailure failure) {
            throw Problem.of(failure).toFailure();
        }
    }

    /** A step that gives up after {@link #MAX_ATTEMPTS}, or on cancellation. */
    <T> T get(Function<SandboxActivities, T> step) {
        CancellationScope.throwCanceled();
        return localThen(bounded, step);
    }

    void run(Consumer<SandboxActivities> step) {
        get(returningNothing(step));
    }

    /** As {@link #get}, for a step that is known to be too slow for a local activity. */
    <T> T getSlowly(Function<SandboxActivities, T> step) {
        return step.apply(bounded);
    }

    /** A step that outlasts any outage, and cancellation. */
    <T> T insistOnGetting(Function<SandboxActivities, T> step) {
        return detached(() -> localThen(unbounded, step));
    }

    void insist(Consumer<SandboxActivities> step) {
        insistOnGetting(returningNothing(step));
    }

    private <T> T localThen(SandboxActivities fallback, Function<SandboxActivities, T> step) {
        try {
            return step.apply(local);
        } catch (ActivityFailure failure) {
            if (failure.getCause() instanceof ApplicationFailure cause && cause.isNonRetryable()) {
                throw failure;
            }
            CancellationScope.throwCanceled();
            return step.apply(fallback);
        }
    }

    private static Function<SandboxActivities, Boolean> returningNothing(Consumer<SandboxActivities> step) {
        return activities -> {
            step.accept(activities);
            return true;
        };
    }

    private static <T> T detached(Supplier<T> work) {
        List<T> result = new ArrayList<>();
        Workflow.newDetachedCancellationScope(() -> result.add(work.get())).run();
        return result.getFirst();
    }

    private static SandboxActivities ordinary(int maxAttempts, Duration maxInterval) {
        return Workflow.newActivityStub(
                SandboxActivities.class,
                ActivityOptions.newBuilder()
                        .setStartToCloseTimeout(STEP_TIMEOUT)
                        .setHeartbeatTimeout(Duration.ofSeconds(15))
                        .setRetryOptions(RetryOptions.newBuilder()
                                .setInitialInterval(Duration.ofMillis(250))
                                .setMaximumInterval(maxInterval)
                                .setMaximumAttempts(maxAttempts)
                                .build())
                        .build());
    }
}
