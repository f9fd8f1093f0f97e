package dev.ramet.api.preview.proxy;

import dev.ramet.activities.preview.Preview;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;

/** The requests that are under way: it holds them to the limits, and ends those whose preview has been revoked. */
final class Traffic {
    private final PreviewDirectory previews;
    private final ProxyLimits limits;
    private final Set<Place> places = ConcurrentHashMap.newKeySet();
    private final Map<Share, Integer> counts = new HashMap<>();

    private record Share(String holder, String id, int limit) {}

    /** One request's part of the limits. */
    final class Place {
        private final Visit visit;
        private final Runnable revoke;

        private Place(Visit visit, Runnable revoke) {
            this.visit = visit;
            this.revoke = revoke;
        }

        void leave() {
            places.remove(this);
            release(sharesOf(visit.preview()));
        }

        private boolean holdsFor(Optional<Preview> current) {
            return current.filter(visit::holdsFor).isPresent();
        }
    }

    Traffic(PreviewDirectory previews, ProxyLimits limits) {
        this.previews = previews;
        this.limits = limits;
    }

    Place enter(Visit visit, Runnable revoke) throws Refusal {
        acquire(sharesOf(visit.preview()));
        Place place = new Place(visit, revoke);
        places.add(place);
        boolean holds = false;
        try {
            // A revocation since the request was admitted did not find it here.
            holds = place.holdsFor(previews.find(visit.origin().label()));
        } finally {
            if (!holds) {
                place.leave();
            }
        }
        if (!holds) {
            throw Refusal.unknown();
        }
        return place;
    }

    void endRevoked() {
        places.stream()
                .collect(Collectors.groupingBy(place -> place.visit.origin().label()))
                .forEach((label, visitors) -> {
                    Optional<Preview> current = previews.find(label);
                    visitors.stream().filter(place -> !place.holdsFor(current)).forEach(place -> place.revoke.run());
                });
    }

    private List<Share> sharesOf(Preview preview) {
        return List.of(
                new Share("a preview", preview.sandboxId() + ":" + preview.port(), limits.requestsPerPreview()),
                new Share("a sandbox", preview.sandboxId(), limits.requestsPerSandbox()),
                new Share("a tenant", preview.tenantId(), limits.requestsPerTenant()),
                new Share("the server", "", limits.requests()));
    }

    private synchronized void acquire(List<Share> shares) throws Refusal {
        long deadlineNanos = System.nanoTime() + limits.queueing().toNanos();
        for (Optional<Share> full = firstFull(shares); full.isPresent(); full = firstFull(shares)) {
            long leftNanos = deadlineNanos - System.nanoTime();
            if (leftNanos <= 0) {
                throw Refusal.busy("%d requests and WebSockets at once for %s"
                        .formatted(full.get().limit(), full.get().holder()));
            }
            try {
                TimeUnit.NANOSECONDS.timedWait(this, leftNanos);
            } catch (InterruptedException _) {
                Thread.currentThread().interrupt();
                throw Refusal.unavailable();
            }
        }
        shares.forEach(share -> counts.merge(share, 1, Integer::sum));
    }

    private Optional<Share> firstFull(List<Share> shares) {
        return shares.stream()
                .filter(share -> counts.getOrDefault(share, 0) >= share.limit())
                .findFirst();
    }

    private synchronized void release(List<Share> shares) {
        shares.forEach(share -> counts.computeIfPresent(share, (_, count) -> count == 1 ? null : count - 1));
        notifyAll();
    }
}
