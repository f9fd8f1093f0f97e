package dev.ramet.activities.cluster;

import java.time.Duration;
import java.util.Collections;
import java.util.List;

/**
 * The timing of a cluster, and what its hosts must share.
 *
 * @param lease for how long a host that hears nothing runs its guests
 * @param lossGrace how much longer the cluster waits for it, before it gives its sandboxes up
 */
public record ClusterSettings(Duration lease, Duration lossGrace, String bucket, String hostToken) {
    private static final int RENEWALS_A_LEASE = 6;
    private static final Duration LONGEST_PAUSE = Duration.ofSeconds(1);

    Duration renewalInterval() {
        return lease.dividedBy(RENEWALS_A_LEASE);
    }

    Duration heartbeatInterval() {
        return Collections.min(List.of(renewalInterval(), LONGEST_PAUSE));
    }

    @Override
    public String toString() {
        return "lease %s, grace %s, bucket %s".formatted(lease, lossGrace, bucket);
    }
}
