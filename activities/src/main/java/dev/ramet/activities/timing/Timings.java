package dev.ramet.activities.timing;

import dev.ramet.activities.catalog.Operation;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import io.opentelemetry.api.trace.SpanBuilder;
import io.opentelemetry.api.trace.Tracer;
import io.opentelemetry.context.Context;
import java.time.Duration;
import java.util.HashSet;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.LongStream;

/** Records where operations spend their time: each phase is a span, and a sample of {@code ramet_phase_seconds}. */
public final class Timings {
    static final int MAX_HOST_PHASE_NAMES = 64;

    private static final Pattern HOST_PHASE_NAME = Pattern.compile("[a-z_]{1,32}");
    private static final Duration[] BUCKETS = LongStream.of(
                    1, 2, 5, 10, 25, 50, 100, 250, 500, 1000, 2500, 10_000, 60_000)
            .mapToObj(Duration::ofMillis)
            .toArray(Duration[]::new);

    private final MeterRegistry registry;
    private final Tracer tracer;
    private final Set<String> hostPhaseNames = new HashSet<>();

    public Timings(MeterRegistry registry, Tracer tracer) {
        this.registry = registry;
        this.tracer = tracer;
    }

    /** {@code phase} becomes a label, so it must be one of a fixed set. */
    public TimedPhase begin(Operation.Kind operation, String phase, Context parent) {
        return new TimedPhase(this, operation, phase, parent);
    }

    SpanBuilder span(Operation.Kind operation, String phase) {
        return tracer.spanBuilder(operation.wireName() + " " + phase);
    }

    void record(Operation.Kind operation, String phase, Duration duration) {
        Timer.builder("ramet.phase")
                .description("Time in one phase of an operation")
                .tags("operation", operation.wireName(), "phase", phase)
                .serviceLevelObjectives(BUCKETS)
                .register(registry)
                .record(duration);
    }

    /** A host chooses these names, and each is a set of series for as long as this process lives. */
    synchronized boolean admitsHostPhase(String name) {
        return hostPhaseNames.contains(name)
                || (hostPhaseNames.size() < MAX_HOST_PHASE_NAMES
                        && HOST_PHASE_NAME.matcher(name).matches()
                        && hostPhaseNames.add(name));
    }
}
