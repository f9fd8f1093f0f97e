package dev.ramet.activities.reconcile;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Does work of one kind in the background, a few at a time, so that a call which hangs delays nothing else. What fails
 * or finds no room here is not kept: the round that found it will find it again.
 */
final class Chores {
    private static final Logger LOG = LoggerFactory.getLogger(Chores.class);
    private static final int AT_ONCE = 8;
    private static final int MAX_PENDING = 2000;

    private final String description;
    private final Set<String> pending = ConcurrentHashMap.newKeySet();
    private final Semaphore slots = new Semaphore(AT_ONCE, true);
    private final AtomicBoolean failing = new AtomicBoolean();

    Chores(String description) {
        this.description = description;
    }

    /** Does nothing if work on this subject is pending. */
    void start(String subjectId, Runnable work) {
        if (pending.size() < MAX_PENDING && pending.add(subjectId)) {
            Thread.ofVirtual().name("chore-" + subjectId).start(() -> perform(subjectId, work));
        }
    }

    private void perform(String subjectId, Runnable work) {
        slots.acquireUninterruptibly();
        try {
            work.run();
            failing.set(false);
        } catch (RuntimeException e) {
            if (!failing.getAndSet(true)) {
                LOG.warn("{} {} failed, and will be tried again: {}", description, subjectId, e.toString());
            }
        } finally {
            slots.release();
            pending.remove(subjectId);
        }
    }
}
