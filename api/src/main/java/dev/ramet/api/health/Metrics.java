package dev.ramet.api.health;

import dev.ramet.activities.catalog.Catalog;
import dev.ramet.activities.catalog.Sandbox;
import dev.ramet.activities.hosts.HostReport;
import dev.ramet.activities.hosts.Hosts;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.core.instrument.binder.system.UptimeMetrics;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.time.Duration;
import java.util.EnumSet;
import java.util.stream.IntStream;
import org.springframework.stereotype.Component;

/** The Prometheus metrics. Anyone may read them, so no label names a tenant or a sandbox. */
@Component
public final class Metrics {
    private static final Duration[] BUCKETS = IntStream.of(10, 25, 50, 100, 250, 500, 1000, 2500, 10_000, 60_000)
            .mapToObj(Duration::ofMillis)
            .toArray(Duration[]::new);

    private final PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);

    Metrics(Catalog catalog, Hosts hosts) {
        new JvmMemoryMetrics().bindTo(registry);
        new UptimeMetrics().bindTo(registry);
        Gauge.builder("ramet.replica.elected", () -> catalog.database().peers().isLeader() ? 1 : 0)
                .description("Whether this replica runs the background jobs")
                .register(registry);
        for (Sandbox.State state : EnumSet.complementOf(EnumSet.of(Sandbox.State.DESTROYED))) {
            Gauge.builder("ramet.sandboxes", () -> catalog.sandboxes().count(state))
                    .description("Live sandboxes")
                    .tag("state", state.wireName())
                    .register(registry);
        }
        if (hosts.fleet().isPresent()) {
            for (HostReport.State state : HostReport.State.values()) {
                Gauge.builder(
                                "ramet.hosts",
                                () -> hosts.reports().stream()
                                        .filter(host -> host.state() == state)
                                        .count())
                        .description("A cluster's hosts. A lost one counts for seven days.")
                        .tag("state", state.wireName())
                        .register(registry);
            }
        }
    }

    public void recordRequest(String route, int status, Duration duration) {
        Timer.builder("ramet.http.requests")
                .description("Time until the response begins")
                .tags("route", route, "status", Integer.toString(status))
                .serviceLevelObjectives(BUCKETS)
                .register(registry)
                .record(duration);
    }

    public MeterRegistry registry() {
        return registry;
    }

    public String scrape() {
        return registry.scrape();
    }
}
