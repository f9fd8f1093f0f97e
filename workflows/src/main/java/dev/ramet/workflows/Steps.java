package dev.ramet.workflows;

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
public final class Steps<A> {
    /** With the intervals below, about two minutes of outage. */
    public static final int MAX_ATTEMPTS = 60;

    private static final int UNLIMITED_ATTEMPTS = 0;
    /** Beyond the deadline of any call to a host. */
    private static final Duration STEP_TIMEOUT = Duration.ofHours(3);
    /** How soon the step of a killed worker is tried again. */
    private static final Duration HEARTBEAT_TIMEOUT = Duration.ofSeconds(6);

    private final A local;
    private final A bounded;
    private final A unbounded;

    public Steps(Class<A> activities) {
        local = Workflow.newLocalActivityStub(
                activities,
                LocalActivityOptions.newBuilder()
                        .setStartToCloseTimeout(STEP_TIMEOUT)
                        .setRetryOptions(
                                RetryOptions.newBuilder().setMaximumAttempts(1).build())
                        .setDoNotIncludeArgumentsIntoMarker(true)
                        .build());
        bounded = ordinary(activities, MAX_ATTEMPTS, Duration.ofSeconds(2), STEP_TIMEOUT);
        unbounded = ordinary(activities, UNLIMITED_ATTEMPTS, Duration.ofSeconds(5), STEP_TIMEOUT);
    }

    /** Activities that outlast any outage, and any command. A dead worker is noticed by its heartbeat. */
    public static <A> A patient(Class<A> activities) {
        return ordinary(activities, UNLIMITED_ATTEMPTS, Duration.ofSeconds(2), Duration.ofDays(365));
    }

    /**
     * Admission ignores cancellation. A lost attempt may have admitted the operation already, and only a workflow that
     * knows the operation can undo it.
     */
    public <T> T admit(Function<A, T> step) {
        try {
            return detached(() -> localThen(bounded, step));
        } catch (ActivityFailure failure) {
            throw Problem.of(failure).toFailure();
        }
    }

    /** A step that gives up after {@link #MAX_ATTEMPTS}, or on cancellation. */
    public <T> T get(Function<A, T> step) {
        CancellationScope.throwCanceled();
        return localThen(bounded, step);
    }

    public void run(Consumer<A> step) {
        get(returningNothing(step));
    }

    /** As {@link #get}, for a step that is known to be too slow for a local activity. */
    public <T> T getSlowly(Function<A, T> step) {
        return step.apply(bounded);
    }

    /** A step that outlasts any outage, and cancellation. */
    public <T> T insistOnGetting(Function<A, T> step) {
        return detached(() -> localThen(unbounded, step));
    }

    public void insist(Consumer<A> step) {
        insistOnGetting(returningNothing(step));
    }

    private <T> T localThen(A fallback, Function<A, T> step) {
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

    private static <A> Function<A, Boolean> returningNothing(Consumer<A> step) {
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

    private static <A> A ordinary(Class<A> activities, int maxAttempts, Duration maxInterval, Duration timeout) {
        return Workflow.newActivityStub(
                activities,
                ActivityOptions.newBuilder()
                        .setStartToCloseTimeout(timeout)
                        .setHeartbeatTimeout(HEARTBEAT_TIMEOUT)
                        .setRetryOptions(RetryOptions.newBuilder()
                                .setInitialInterval(Duration.ofMillis(250))
                                .setMaximumInterval(maxInterval)
                                .setMaximumAttempts(maxAttempts)
                                .build())
                        .build());
    }
}
