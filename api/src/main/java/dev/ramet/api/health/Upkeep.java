package dev.ramet.api.health;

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

    private final ScheduledExecutorService scheduler;

    Upkeep(List<UpkeepJob> jobs) {
        scheduler = Executors.newScheduledThreadPool(
                jobs.size(), Thread.ofVirtual().name("upkeep-", 0).factory());
        jobs.forEach(job -> repeat(job.name(), job.interval(), job.work()));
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
