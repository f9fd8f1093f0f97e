package dev.ramet.activities.audit;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.catalog.Database;
import dev.ramet.activities.catalog.Position;
import dev.ramet.activities.identity.Ids;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/** Takes events without waiting for the disk, and stores them in batches. */
public final class Audit implements AutoCloseable {
    /** While the catalog takes no writes, events beyond these are only counted. */
    static final int MAX_WAITING = 50_000;

    private final AuditTable table;
    private final InstantSource clock;
    private final Allowances allowances = new Allowances();
    private final List<AuditTable.Entry> waiting = new ArrayList<>();
    private final ReentrantLock flushing = new ReentrantLock();
    private Instant minuteStart;
    private long lastMicros;
    private boolean lastFlushFailed;

    public Audit(Database database, InstantSource clock) {
        this.table = new AuditTable(database, clock);
        this.clock = clock;
        minuteStart = clock.instant();
    }

    public synchronized void record(AuditEvent event) {
        if (waiting.size() >= MAX_WAITING) {
            allowances.count(event);
        } else if (allowances.admit(event)) {
            enqueue(event, 1);
        }
    }

    /** If this throws, the events wait for the next call. */
    public void flush() {
        flushing.lock();
        try {
            List<AuditTable.Entry> batch = due();
            boolean again = lastFlushFailed;
            lastFlushFailed = true;
            table.insert(batch, again);
            lastFlushFailed = false;
            synchronized (this) {
                waiting.subList(0, batch.size()).clear();
            }
        } finally {
            flushing.unlock();
        }
    }

    /** Oldest first, with all that has been recorded so far if the catalog has room. A null tenant is every one. */
    public List<AuditTable.Entry> list(@Nullable String tenantId, Position after, int limit) {
        try {
            flush();
        } catch (ProblemException _) {
            // The disk is full, and what is stored can still be read.
        }
        return table.list(tenantId, after, limit);
    }

    public void prune(Duration retention) {
        table.prune(retention, AuditTable.MAX_EVENTS_PER_TENANT_AND_KIND);
    }

    @Override
    public void close() {
        endMinute();
        flush();
    }

    private synchronized List<AuditTable.Entry> due() {
        if (waiting.size() < MAX_WAITING
                && Duration.between(minuteStart, clock.instant()).abs().toMinutes() >= 1) {
            endMinute();
        }
        return List.copyOf(waiting);
    }

    private synchronized void endMinute() {
        allowances.renew().forEach(this::enqueue);
        minuteStart = clock.instant();
    }

    /** Times only rise, so that events keep their order. */
    private void enqueue(AuditEvent event, long count) {
        lastMicros = Math.max(lastMicros + 1, AuditTable.microsOf(clock.instant()));
        waiting.add(new AuditTable.Entry(lastMicros, Ids.derive("ev", Ids.newSecret()), event, count));
    }
}
