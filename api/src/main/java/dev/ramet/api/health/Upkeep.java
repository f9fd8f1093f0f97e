package dev.ramet.api.health;

import dev.ramet.activities.catalog.Catalog;
import dev.ramet.activities.hosts.Hosts;
import dev.ramet.activities.hosts.Reconciler;
import dev.ramet.activities.worker.TemporalWorker;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Component;

/** The background jobs: joining Temporal once it is up, reconciling with the host, and pruning operations. */
@Component
final class Upkeep implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Upkeep.class);

    private final ScheduledExecutorService scheduler;

    Upkeep(Catalog catalog, Hosts hosts, TemporalWorker temporal, List<UpkeepJob> jobs) {
        scheduler = Executors.newScheduledThreadPool(
                4 + jobs.size(), Thread.ofVirtual().name("upkeep-", 0).factory());
        jobs.forEach(job -> repeat(job.name(), job.interval(), job.work()));
        repeat("Starting the Temporal worker", Duration.ofMillis(500), temporal::start);
        Reconciler reconciler = new Reconciler(catalog.sandboxes(), hosts);
        repeat("Reconciling with the host", Duration.ofSeconds(1), reconciler::compare);
        repeat("Removing destroyed sandboxes", Duration.ofSeconds(1), reconciler::removeLeftovers);
        repeat("Pruning old operations", Duration.ofHours(1), catalog.operations()::prune);
    }

    @Override
    public void close() {
        scheduler.shutdownNow();
    }

    /** An outage is logged when it begins and when it ends. */
    private void repeat(String job, Duration interval, Runnable work) {
        AtomicBoolean failing = new AtomicBoolean();
        Runnable guarded = () -> {
            try {
                work.run();
                if (failing.getAndSet(false)) {
                    LOG.info("{} has recovered", job);
                }
            } catch (RuntimeException e) {
                if (!failing.getAndSet(true)) {
                    LOG.warn("{} failed, and will be tried again: {}", job, e.toString());
                }
            }
        };
        var _ = scheduler.scheduleWithFixedDelay(guarded, 0, interval.toMillis(), TimeUnit.MILLISECONDS);
    }
}
