package dev.ramet.blockstore.file;

import java.io.IOException;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Spreads blocking work over threads. */
public final class Parallel {
    /** A journalling file system serves the syncs that wait together with one commit. */
    private static final int SYNC_THREADS = 16;

    private static final ExecutorService HELPERS = Executors.newCachedThreadPool(
            Thread.ofPlatform().name("blockstore-", 0).daemon().factory());

    private Parallel() {}

    public static void sync(List<Task> syncs) throws IOException {
        run(SYNC_THREADS, syncs);
    }

    /** The caller is one of the threads. No task starts after a failure, and none still runs on return. */
    public static void run(int threads, List<Task> tasks) throws IOException {
        if (threads <= 1) {
            for (Task task : tasks) {
                task.run();
            }
            return;
        }
        Queue<Task> waiting = new ConcurrentLinkedQueue<>(tasks);
        AtomicReference<@Nullable Throwable> failure = new AtomicReference<>();
        Runnable worker = () -> {
            try {
                for (Task task = waiting.poll(); task != null; task = waiting.poll()) {
                    task.run();
                }
            } catch (IOException | RuntimeException | Error e) {
                failure.compareAndSet(null, e);
                waiting.clear();
            }
        };
        List<CompletableFuture<Void>> helpers = IntStream.range(1, Math.min(threads, tasks.size()))
                .mapToObj(_ -> CompletableFuture.runAsync(worker, HELPERS))
                .toList();
        worker.run();
        helpers.forEach(CompletableFuture::join);
        switch (failure.get()) {
            case null -> {}
            case IOException e -> throw e;
            case RuntimeException e -> throw e;
            case Throwable e -> throw (Error) e;
        }
    }

    public static void start(Runnable work) {
        HELPERS.execute(work);
    }
}
