package dev.ramet.api.health;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.springframework.core.env.AbstractEnvironment;
import org.springframework.core.env.SystemEnvironmentPropertySource;

class TraceExportTest {
    @Test
    void withoutAnEndpointNoSpanIsRecorded() {
        for (var variables : List.<Map<String, Object>>of(Map.of(), Map.of("OTEL_EXPORTER_OTLP_ENDPOINT", ""))) {
            try (TraceExport export = exportWith(variables)) {
                assertThat(export.tracer().spanBuilder("any").startSpan().isRecording())
                        .isFalse();
            }
        }
    }

    @Test
    void anEndpointThatIsNoUrlStopsTheStart() {
        assertThatThrownBy(() -> exportWith(Map.of("OTEL_EXPORTER_OTLP_ENDPOINT", "nonsense")))
                .hasMessageContaining("OTLP endpoint");
    }

    private static TraceExport exportWith(Map<String, Object> variables) {
        AbstractEnvironment environment = new AbstractEnvironment() {};
        environment.getPropertySources().addFirst(new SystemEnvironmentPropertySource("variables", variables));
        return new TraceExport(environment);
    }
}
