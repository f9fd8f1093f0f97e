package dev.ramet.api;

import static org.awaitility.Awaitility.await;

import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** Holds the fake host's calls of one kind until it is closed. */
public final class Gate implements AutoCloseable {
    private final CompletableFuture<Void> reached = new CompletableFuture<>();
    private final CompletableFuture<Void> released = new CompletableFuture<>();

    public Gate(FakeHost host, Predicate<Object> held) {
        host.before = holding(held);
    }

    private Gate() {}

    /** Holds the answers of calls that have had their effect. */
    public static Gate afterEffect(FakeHost host, Predicate<Object> held) {
        Gate gate = new Gate();
        host.after = gate.holding(held);
        return gate;
    }

    public void awaitArrival() {
        await().atMost(Stack.PATIENCE).until(reached::isDone);
    }

    @Override
    public void close() {
        released.complete(null);
    }

    private Consumer<Object> holding(Predicate<Object> held) {
        return request -> {
            if (held.test(request)) {
                reached.complete(null);
                released.join();
            }
        };
    }
}
