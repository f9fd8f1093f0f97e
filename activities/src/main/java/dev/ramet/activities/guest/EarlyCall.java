package dev.ramet.activities.guest;

import io.grpc.Context;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Supplier;

/** A call to a guest that runs on a thread of its own until its answer is needed. */
final class EarlyCall<T> implements AutoCloseable {
    private final Context.CancellableContext context = Context.current().withCancellation();
    private final CompletableFuture<T> answer;

    EarlyCall(Supplier<T> call) {
        answer = CompletableFuture.supplyAsync(call, context.fixedContextExecutor(Thread::startVirtualThread));
    }

    T await() {
        try {
            return answer.join();
        } catch (CompletionException e) {
            throw e.getCause() instanceof RuntimeException cause ? cause : e;
        } finally {
            close();
        }
    }

    /** Gives the call up, if it is still under way. */
    @Override
    public void close() {
        context.close();
    }
}
