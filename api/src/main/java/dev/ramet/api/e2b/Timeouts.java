package dev.ramet.api.e2b;

import dev.ramet.activities.admission.Limits;
import dev.ramet.activities.catalog.Sandbox;
import dev.ramet.activities.identity.Ids;
import dev.ramet.api.access.Caller;
import dev.ramet.api.sandboxes.Lifecycle;
import dev.ramet.api.sandboxes.Snapshotting;
import java.time.Duration;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Component;

/** E2B's timeout: a time on the clock at which a sandbox is destroyed or paused, however busy it is. */
@Component
final class Timeouts {
    private static final Logger LOG = LoggerFactory.getLogger(Timeouts.class);
    private static final Duration DEFAULT = Duration.ofMinutes(5);
    private static final Duration LONGEST = Duration.ofDays(30);
    private static final Duration IDLE_MARGIN = Duration.ofMinutes(15);
    private static final int MOST_A_ROUND = 16;

    private final TermsTable table;
    private final Lifecycle lifecycle;
    private final Snapshotting snapshotting;

    Timeouts(TermsTable table, Lifecycle lifecycle, Snapshotting snapshotting) {
        this.table = table;
        this.lifecycle = lifecycle;
        this.snapshotting = snapshotting;
    }

    static Duration checked(@Nullable Double seconds) {
        return seconds == null ? DEFAULT : Limits.seconds("timeout", seconds, LONGEST);
    }

    /** Never reached before the timeout. It still stops a sandbox whose terms were lost to a crash as it was made. */
    static double idleSeconds(Duration timeout) {
        return (double) timeout.plus(IDLE_MARGIN).toSeconds();
    }

    void set(Caller caller, Sandbox sandbox, Duration timeout, boolean onlyLonger) {
        Long idleMillis = sandbox.spec().timers().idleTimeoutMillis();
        boolean wouldIdleFirst = idleMillis != null
                && idleMillis > 0
                && idleMillis < timeout.plusMinutes(1).toMillis();
        if (wouldIdleFirst && table.of(sandbox).template() != null) {
            var _ = lifecycle.update(
                    caller, Ids.newSecret(), sandbox.sandboxId(), null, idleSeconds(timeout), NetworkOptions.UNCHANGED);
        }
        table.setTimeout(sandbox, timeout, onlyLonger);
    }

    /** One round, which any replica may make. */
    void enforce() {
        try (ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
            for (TermsTable.Due due : table.due(MOST_A_ROUND)) {
                if (!due.hasStarted()) {
                    table.start(due.sandboxId(), due.vmId());
                } else if (table.claim(due)) {
                    threads.execute(() -> end(due));
                }
            }
        }
    }

    private void end(TermsTable.Due due) {
        Caller tenant = new Caller(due.tenantId(), null);
        try {
            var _ = due.pauses()
                    ? snapshotting.pause(tenant, Ids.newSecret(), due.sandboxId(), 0)
                    : lifecycle.destroy(tenant, Ids.newSecret(), due.sandboxId(), 0);
        } catch (RuntimeException failure) {
            LOG.warn("The timeout of sandbox {} will be tried again: {}", due.sandboxId(), failure.toString());
        }
    }
}
