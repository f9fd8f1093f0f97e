package dev.ramet.activities.guest;

import io.grpc.Context;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;

/** At most one exec waits for a process. The server cannot see a client leave, so its retries would pile up. */
final class ExecWaiters {
    private final Map<String, Context.CancellableContext> byProcessId = new ConcurrentHashMap<>();

    /** Runs the wait in a gRPC context that the next wait for this process cancels, with its call in flight. */
    <T> T takeOver(String processId, Supplier<T> wait) {
        Context.CancellableContext own = Context.current().withCancellation();
        Context.CancellableContext older = byProcessId.put(processId, own);
        if (older != null) {
            older.close();
        }
        Context outer = own.attach();
        try {
            return wait.get();
        } finally {
            byProcessId.remove(processId, own);
            own.detachAndCancel(outer, null);
        }
    }
}
