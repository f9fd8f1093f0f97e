package dev.ramet.activities.lifecycle;

import dev.ramet.activities.catalog.Ticket;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;

/** Wakes requests in this process as soon as their operation commits, a round trip before Temporal could. */
public final class Commits {
    private final Set<Watch> watches = ConcurrentHashMap.newKeySet();

    /** Completes when the ticket's operation commits here. Cancel it to stop watching. */
    public CompletableFuture<Void> watch(Ticket ticket) {
        Watch watch = new Watch(ticket, new CompletableFuture<>());
        watches.add(watch);
        var _ = watch.committed().whenComplete((_, _) -> watches.remove(watch));
        return watch.committed();
    }

    void announce(Ticket ticket) {
        watches.stream()
                .filter(watch -> watch.ticket().equals(ticket))
                .forEach(watch -> watch.committed().complete(null));
    }

    private record Watch(Ticket ticket, CompletableFuture<Void> committed) {}
}
