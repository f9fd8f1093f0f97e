package dev.ramet.hostd.chore;

import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Work that runs on a thread of its own some time after it is asked for, once for any number of requests. */
public final class Chore {
    private static final Logger LOG = LoggerFactory.getLogger(Chore.class);

    public interface Work {
        void run() throws IOException;
    }

    private final String name;
    private final Work work;
    private boolean requested;
    private long dueNanos;
    private volatile Duration lastTook = Duration.ZERO;

    /** {@code name} completes "cannot ...". */
    public Chore(String name, Work work) {
        this.name = name;
        this.work = work;
    }

    public void start() {
        Thread.ofPlatform().name(name).daemon().start(this::serve);
    }

    /** A run begins within this time, or once the one under way has ended. */
    public synchronized void requestWithin(Duration delay) {
        long nanos = System.nanoTime() + delay.toNanos();
        if (!requested || nanos - dueNanos < 0) {
            requested = true;
            dueNanos = nanos;
            notifyAll();
        }
    }

    public Duration lastTook() {
        return lastTook;
    }

    private void serve() {
        try {
            while (true) {
                awaitRequest();
                long startNanos = System.nanoTime();
                try {
                    work.run();
                } catch (IOException | RuntimeException e) {
                    LOG.warn("Cannot {}", name, e);
                }
                lastTook = Duration.ofNanos(System.nanoTime() - startNanos);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private synchronized void awaitRequest() throws InterruptedException {
        while (!requested || dueNanos - System.nanoTime() > 0) {
            TimeUnit.NANOSECONDS.timedWait(this, requested ? dueNanos - System.nanoTime() : Long.MAX_VALUE);
        }
        requested = false;
    }
}
