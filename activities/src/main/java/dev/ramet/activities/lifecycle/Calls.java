package dev.ramet.activities.lifecycle;

import dev.ramet.activities.ProblemException;
import dev.ramet.workflows.ProblemCode;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Consumer;
import java.util.stream.Gatherers;

/** Ways to call a host many times. */
public final class Calls {
    /** Enough to keep a host busy, and few enough that another operation's call soon gets its turn there. */
    private static final int AT_ONCE = 8;

    private static final Duration PAUSE = Duration.ofMillis(50);

    private Calls() {}

    /** The first failure cancels the calls in flight. */
    public static <T> void forEach(List<T> items, Consumer<T> call) {
        var _ = items.stream()
                .gather(Gatherers.mapConcurrent(AT_ONCE, item -> {
                    call.accept(item);
                    return item;
                }))
                .toList();
    }

    /** Makes every call, and then throws the first failure. */
    public static <T> void forEachDespiteFailures(List<T> items, Consumer<T> call) {
        Queue<RuntimeException> failures = new ConcurrentLinkedQueue<>();
        forEach(items, item -> {
            try {
                call.accept(item);
            } catch (RuntimeException e) {
                failures.add(e);
            }
        });
        if (!failures.isEmpty()) {
            throw failures.element();
        }
    }

    /** Waits a moment before the next try, or gives up as {@code unavailable} if the tries began too long ago. */
    public static void pause(long startNanos, Duration patience, String obstacle) {
        if (System.nanoTime() - startNanos > patience.toNanos()) {
            throw new ProblemException(ProblemCode.UNAVAILABLE, obstacle + " Try again.");
        }
        try {
            Thread.sleep(PAUSE);
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
            throw new ProblemException(ProblemCode.UNAVAILABLE, "The server is stopping. Try again.");
        }
    }
}
