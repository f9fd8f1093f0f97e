package dev.ramet.server.supervision;

import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/** Keeps services running and their logs bounded, with one thread for each. */
public final class Supervisor {
    private static final Duration LOG_CHECK_INTERVAL = Duration.ofSeconds(1);

    private final List<Service> services;
    private final LogFile ownLog;
    private final long logLimitBytes;
    private final CountDownLatch stopping = new CountDownLatch(1);

    public Supervisor(List<Service> services, LogFile ownLog, long logLimitBytes) {
        this.services = services;
        this.ownLog = ownLog;
        this.logLimitBytes = logLimitBytes;
    }

    /** Runs the services until {@link #stop}. */
    public void run() throws InterruptedException {
        for (Service service : services) {
            Thread.ofPlatform().name(service.daemon().name()).daemon().start(() -> keepRunning(service));
        }
        while (!stopsWithin(LOG_CHECK_INTERVAL)) {
            services.forEach(service -> rotate(service.daemon().log()));
            rotate(ownLog);
        }
    }

    /** Stops the services, last first, and returns when they have ended. */
    public synchronized void stop() throws IOException, InterruptedException {
        stopping.countDown();
        for (Service service : services.reversed()) {
            service.daemon().stop();
        }
    }

    private void keepRunning(Service service) {
        Backoff backoff = new Backoff();
        try {
            Duration run;
            do {
                long startedNanos = System.nanoTime();
                runOnce(service);
                run = Duration.ofNanos(System.nanoTime() - startedNanos);
            } while (!stopsWithin(backoff.after(run)));
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    private void runOnce(Service service) throws InterruptedException {
        try {
            Process process;
            // Shared with stop, so that nothing starts behind its back.
            synchronized (this) {
                if (stopsWithin(Duration.ZERO)) {
                    return;
                }
                process = service.daemon().start(service.command(), service.extraEnvironment());
            }
            recordFailure(service.daemon(), "exited with status " + process.waitFor());
        } catch (IOException failure) {
            recordFailure(service.daemon(), "could not start: " + failure.getMessage());
        }
    }

    private void recordFailure(Daemon daemon, String phrase) throws InterruptedException {
        try {
            if (!stopsWithin(Duration.ZERO)) {
                daemon.recordFailure(phrase);
            }
        } catch (IOException failure) {
            complain(daemon.name() + " " + phrase + ", and that could not be recorded", failure);
        }
    }

    private void rotate(LogFile log) {
        try {
            log.rotate(logLimitBytes);
        } catch (IOException failure) {
            complain("cannot rotate " + log.path(), failure);
        }
    }

    private boolean stopsWithin(Duration patience) throws InterruptedException {
        return stopping.await(patience.toNanos(), TimeUnit.NANOSECONDS);
    }

    /** A full disk must not end supervision. */
    private static void complain(String message, IOException cause) {
        System.err.println(Instant.now() + " " + message + ": " + cause);
    }
}
