package dev.ramet.api;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.Gatherers;
import java.util.stream.IntStream;

/** Calls that are made at the same time. */
final class Crowd {
    private Crowd() {}

    static <T> List<T> of(int size, IntFunction<T> call) {
        return IntStream.range(0, size)
                .boxed()
                .gather(Gatherers.mapConcurrent(size, call::apply))
                .toList();
    }

    static <T> CompletableFuture<T> inBackground(Supplier<T> call) {
        return CompletableFuture.supplyAsync(call, Thread::startVirtualThread);
    }
}
