package dev.ramet.api;

import static org.awaitility.Awaitility.await;

import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;

/** Holds the fake host's calls of one kind until it is closed. */
public final class Gate implements AutoCloseable {
    private final CompletableFuture<Void> reached = new CompletableFuture<>();
    private final CompletableFuture<Void> released = new CompletableFuture<>();

    public Gate(FakeHost host, Predicate<Object> held) {
        host.before = request -> {
            if (held.test(request)) {
                reached.complete(null);
                released.join();
            }
        };
    }

    public void awaitArrival() {
        await().atMost(Stack.PATIENCE).until(reached::isDone);
    }

    @Override
    public void close() {
        released.complete(null);
    }
}
