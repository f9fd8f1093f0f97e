package dev.ramet.activities.cluster;

import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongSupplier;

/**
 * Decides when a host is lost: once this replica has seen its renewals stand still for its lease and a grace. Only time
 * in which the catalog could be read counts, so an outage of api or of the catalog loses no host. For one thread only.
 */
final class LossWatch {
    /** Beyond this between two looks, this replica may have been what was stuck. */
    private static final Duration LONGEST_GAP = Duration.ofSeconds(15);

    private record Sighting(long renewals, long sinceNanos) {}

    private final ClusterSettings settings;
    private final LongSupplier clockNanos;
    private Map<String, Sighting> sightings = Map.of();
    private long lastLookNanos;

    LossWatch(ClusterSettings settings, LongSupplier clockNanos) {
        this.settings = settings;
        this.clockNanos = clockNanos;
    }

    /** Takes the live hosts, just read, and returns those whose time is up. */
    List<HostTable.Row> overdue(List<HostTable.Row> live) {
        long nowNanos = clockNanos.getAsLong();
        Map<String, Sighting> earlier = nowNanos - lastLookNanos > LONGEST_GAP.toNanos() ? Map.of() : sightings;
        lastLookNanos = nowNanos;
        sightings = new HashMap<>();
        List<HostTable.Row> overdue = new ArrayList<>();
        for (HostTable.Row row : live) {
            Sighting sighting = earlier.get(row.hostId());
            if (sighting == null || sighting.renewals() != row.renewals()) {
                sighting = new Sighting(row.renewals(), nowNanos);
            }
            sightings.put(row.hostId(), sighting);
            long leaseNanos = Math.max(row.lease().toNanos(), settings.lease().toNanos());
            if (nowNanos - sighting.sinceNanos()
                    > leaseNanos + settings.lossGrace().toNanos()) {
                overdue.add(row);
            }
        }
        return overdue;
    }

    /** A round has failed, so hosts may have gone unrenewed through no fault of theirs. */
    void forget() {
        sightings = Map.of();
    }
}
