package dev.ramet.activities.worker;

import dev.ramet.activities.ProblemException;
import dev.ramet.workflows.ProblemCode;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;

/**
 * Work under way in this process, once for each key and on a thread of its own. It goes on while Temporal is down, and
 * an activity that is retried, or taken up by the workflow's next run, joins it and does not start it again.
 */
public final class Flights<T> implements AutoCloseable {
    private final int limit;
    private final Map<String, Future<T>> underway = new HashMap<>();
    private final ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor();

    public Flights(int limit) {
        this.limit = limit;
    }

    public synchronized Future<T> startOrJoin(String key, Supplier<T> work) {
        if (threads.isShutdown() || (underway.size() >= limit && !underway.containsKey(key))) {
            throw new ProblemException(
                    ProblemCode.UNAVAILABLE, "The server is stopping, or has %d of these under way.".formatted(limit));
        }
        return underway.computeIfAbsent(
                key,
                _ -> threads.submit(() -> {
                    try {
                        return work.get();
                    } finally {
                        land(key);
                    }
                }));
    }

    /** Waits for the result. {@code stillWanted} is called every so often, and throws to stop waiting. */
    public static <T> T await(Future<T> flight, Runnable stillWanted) {
        while (true) {
            try {
                return flight.get(2, TimeUnit.SECONDS);
            } catch (TimeoutException _) {
                stillWanted.run();
            } catch (ExecutionException e) {
                throw e.getCause() instanceof RuntimeException failure ? failure : new IllegalStateException(e);
            } catch (CancellationException _) {
                throw new ProblemException(ProblemCode.UNAVAILABLE, "The work was stopped.");
            } catch (InterruptedException _) {
                Thread.currentThread().interrupt();
                throw new ProblemException(ProblemCode.UNAVAILABLE, "The server is stopping.");
            }
        }
    }

    @Override
    public synchronized void close() {
        threads.shutdownNow();
    }

    private synchronized void land(String key) {
        underway.remove(key);
    }
}
