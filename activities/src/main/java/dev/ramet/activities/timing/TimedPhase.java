package dev.ramet.activities.timing;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.catalog.Operation;
import dev.ramet.proto.host.PhaseTime;
import dev.ramet.workflows.Problem;
import dev.ramet.workflows.ProblemCode;
import io.opentelemetry.api.trace.Span;
import io.opentelemetry.api.trace.StatusCode;
import io.opentelemetry.context.Context;
import io.opentelemetry.context.ContextKey;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A phase that is under way. One that fails is a span but no sample, so that refusals do not flatter the histogram. */
public final class TimedPhase {
    private static final ContextKey<TimedPhase> CURRENT = ContextKey.named("ramet.phase");

    private final Timings timings;
    private final Operation.Kind operation;
    private final String name;
    private final Span span;
    private final Context context;
    private final long startNanos = System.nanoTime();
    private @Nullable ProblemCode failure;

    TimedPhase(Timings timings, Operation.Kind operation, String name, Context parent) {
        this.timings = timings;
        this.operation = operation;
        this.name = name;
        span = timings.span(operation, name).setParent(parent).startSpan();
        context = parent.with(span).with(CURRENT, this);
    }

    /** The phase that this thread is running, if any. */
    public static Optional<TimedPhase> current() {
        return Optional.ofNullable(Context.current().get(CURRENT));
    }

    /** Runs the work as the current phase, and then ends the phase. */
    public <T> T run(Supplier<T> work) {
        try (var _ = context.makeCurrent()) {
            return work.get();
        } catch (RuntimeException thrown) {
            fail(thrown);
            throw thrown;
        } finally {
            end();
        }
    }

    public TimedPhase child(String phase) {
        return timings.begin(operation, phase, context);
    }

    /** For the span alone, so the value may be an id. */
    public void describe(String attribute, String value) {
        span.setAttribute(attribute, value);
    }

    public void fail(ProblemCode code) {
        failure = code;
    }

    /** Adds what a host reported of one call, as {@code call.phase}: two calls may have phases of the same name. */
    public void addHostPhases(String call, String vmId, List<PhaseTime> phases) {
        for (PhaseTime phase : phases) {
            if (phase.getDurationMicros() >= 0 && timings.admitsHostPhase(phase.getName())) {
                String qualified = call + "." + phase.getName();
                Instant start = Instant.EPOCH.plus(phase.getStartUnixMicros(), ChronoUnit.MICROS);
                Duration duration = Duration.of(phase.getDurationMicros(), ChronoUnit.MICROS);
                timings.record(operation, qualified, duration);
                timings.span(operation, qualified)
                        .setParent(context)
                        .setAttribute("ramet.vm_id", vmId)
                        .setStartTimestamp(start)
                        .startSpan()
                        .end(start.plus(duration));
            }
        }
    }

    Context context() {
        return context;
    }

    void fail(RuntimeException thrown) {
        fail((thrown instanceof ProblemException refusal ? refusal.problem() : Problem.of(thrown)).code());
    }

    void end() {
        if (failure == null) {
            timings.record(operation, name, Duration.ofNanos(System.nanoTime() - startNanos));
        } else {
            span.setStatus(StatusCode.ERROR).setAttribute("error.type", failure.wireName());
        }
        span.end();
    }
}
