package dev.ramet.api.health;

import io.opentelemetry.api.trace.Tracer;
import io.opentelemetry.api.trace.TracerProvider;
import io.opentelemetry.sdk.OpenTelemetrySdk;
import io.opentelemetry.sdk.autoconfigure.AutoConfiguredOpenTelemetrySdk;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.core.env.PropertyResolver;
import org.springframework.stereotype.Component;

/** Sends spans by OTLP over HTTP, if {@code OTEL_EXPORTER_OTLP_ENDPOINT} says where. Otherwise there are no spans. */
@Component
public final class TraceExport implements AutoCloseable {
    private static final String ENDPOINT = "otel.exporter.otlp.endpoint";

    /** Room for every span of the largest fork. */
    private static final int QUEUED_SPANS = 16_384;

    private final @Nullable OpenTelemetrySdk sdk;

    TraceExport(PropertyResolver environment) {
        String endpoint = environment.getProperty(ENDPOINT, "").strip();
        sdk = endpoint.isEmpty() ? null : exportingTo(endpoint);
    }

    public Tracer tracer() {
        return (sdk == null ? TracerProvider.noop() : sdk.getTracerProvider()).get("dev.ramet");
    }

    /** Sends what is still queued. */
    @Override
    public void close() {
        if (sdk != null) {
            sdk.close();
        }
    }

    /** The library reads the other standard variables, such as those for headers and sampling. */
    private static OpenTelemetrySdk exportingTo(String endpoint) {
        return AutoConfiguredOpenTelemetrySdk.builder()
                .addPropertiesSupplier(() -> Map.of(
                        "otel.service.name", "ramet-api", "otel.bsp.max.queue.size", Integer.toString(QUEUED_SPANS)))
                .addPropertiesCustomizer(_ -> Map.ofEntries(
                        Map.entry(ENDPOINT, endpoint),
                        Map.entry("otel.exporter.otlp.traces.protocol", "http/protobuf"),
                        Map.entry("otel.metrics.exporter", "none"),
                        Map.entry("otel.logs.exporter", "none")))
                .disableShutdownHook()
                .build()
                .getOpenTelemetrySdk();
    }
}
