package dev.ramet.activities.timing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ramet.activities.catalog.Operation;
import dev.ramet.proto.host.PhaseTime;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.opentelemetry.api.trace.TracerProvider;
import io.opentelemetry.context.Context;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class TimedPhaseTest {
    private final SimpleMeterRegistry registry = new SimpleMeterRegistry();
    private final TimedPhase step = new Timings(registry, TracerProvider.noop().get("test"))
            .begin(Operation.Kind.FORK, "capture", Context.root());

    @Test
    void aHostsMalformedPhasesAreLeftOut() {
        step.addHostPhases(
                "capture",
                "vm",
                List.of(
                        phase("", 1),
                        phase("vm 7", 1),
                        phase("a".repeat(33), 1),
                        phase("endless", -1),
                        phase("pause", 1)));

        assertThat(registry.find("ramet.phase").timers())
                .map(timer -> timer.getId().getTag("phase"))
                .containsExactly("capture.pause");
    }

    @Test
    void aHostCannotAddLabelsWithoutEnd() {
        List<PhaseTime> many = IntStream.range(0, 2 * Timings.MAX_HOST_PHASE_NAMES)
                .mapToObj(index ->
                        phase(Integer.toBinaryString(index).replace('0', 'a').replace('1', 'b'), 1))
                .toList();

        step.addHostPhases("capture", "vm", many);
        step.addHostPhases("capture", "vm", many);

        assertThat(registry.find("ramet.phase").timers())
                .hasSize(Timings.MAX_HOST_PHASE_NAMES)
                .allMatch(timer -> timer.count() == 2);
    }

    private static PhaseTime phase(String name, long micros) {
        return PhaseTime.newBuilder().setName(name).setDurationMicros(micros).build();
    }
}
