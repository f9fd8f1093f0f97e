package dev.ramet.api.health;

import dev.ramet.activities.catalog.Catalog;
import dev.ramet.activities.database.Peers;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Component;

/** Repeats the background jobs, each on a thread of its own. */
@Component
final class Upkeep implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Upkeep.class);

    private static final Duration ELECTION_CHECK_INTERVAL = Duration.ofMillis(100);

    private final Peers peers;
    private final ScheduledExecutorService scheduler;

    Upkeep(List<UpkeepJob> jobs, Catalog catalog) {
        peers = catalog.database().peers();
        scheduler = Executors.newScheduledThreadPool(
                jobs.size(), Thread.ofVirtual().name("upkeep-", 0).factory());
        jobs.forEach(this::repeat);
    }

    @Override
    public void close() {
        scheduler.shutdownNow();
    }

    /** An outage is logged when it begins and when it ends. */
    private void repeat(UpkeepJob job) {
        AtomicBoolean failing = new AtomicBoolean();
        Runnable guarded = () -> {
            try {
                // It waits and does not skip, so that a new leader need not sit out an hourly job's interval.
                while (!job.everyReplica() && !peers.isLeader()) {
                    Thread.sleep(ELECTION_CHECK_INTERVAL);
                }
                job.work().run();
                if (failing.getAndSet(false)) {
                    LOG.info("{} has recovered", job.name());
                }
            } catch (InterruptedException _) {
                Thread.currentThread().interrupt();
            } catch (RuntimeException e) {
                if (!failing.getAndSet(true)) {
                    LOG.warn("{} failed, and will be tried again: {}", job.name(), e.toString());
                }
            }
        };
        var _ = scheduler.scheduleWithFixedDelay(guarded, 0, job.interval().toMillis(), TimeUnit.MILLISECONDS);
    }
}
