package dev.ramet.activities.lifecycle;

import dev.ramet.activities.catalog.Ticket;
import dev.ramet.activities.database.Peers;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;

/** Wakes requests on every replica as soon as their operation commits, a round trip before Temporal could. */
public final class Commits {
    private final Set<Watch> watches = ConcurrentHashMap.newKeySet();
    private final Peers peers;

    public Commits(Peers peers) {
        this.peers = peers;
        peers.listen(this::wake);
    }

    /** Completes when the ticket's operation commits, unless the news is lost. Cancel it to stop watching. */
    public CompletableFuture<Void> watch(Ticket ticket) {
        Watch watch = new Watch(subjectOf(ticket), new CompletableFuture<>());
        watches.add(watch);
        var _ = watch.committed().whenComplete((_, _) -> watches.remove(watch));
        return watch.committed();
    }

    void announce(Ticket ticket) {
        String subject = subjectOf(ticket);
        wake(subject);
        peers.tell(subject);
    }

    private void wake(String subject) {
        watches.stream()
                .filter(watch -> watch.subject().equals(subject))
                .forEach(watch -> watch.committed().complete(null));
    }

    private static String subjectOf(Ticket ticket) {
        return String.join(
                "/",
                ticket.tenantId(),
                ticket.kind().wireName(),
                ticket.keyDigest(),
                ticket.requestDigest(),
                ticket.requesterId(),
                ticket.ownerId());
    }

    private record Watch(String subject, CompletableFuture<Void> committed) {}
}
