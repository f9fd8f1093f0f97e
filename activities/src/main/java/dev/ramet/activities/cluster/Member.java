package dev.ramet.activities.cluster;

import dev.ramet.activities.hosts.Discovery;
import dev.ramet.activities.hosts.HostReport;
import dev.ramet.proto.host.HeartbeatResponse;
import org.jspecify.annotations.Nullable;

/**
 * A live host as this replica last saw it.
 *
 * @param beat null unless it answers and holds a lease
 * @param endpoint null if discovery no longer lists it
 */
record Member(HostTable.Row row, @Nullable HeartbeatResponse beat, Discovery.@Nullable Endpoint endpoint) {
    boolean isDraining() {
        return row.draining() || (endpoint != null && endpoint.cordoned());
    }

    boolean takesSandboxes() {
        return beat != null && endpoint != null && endpoint.healthy() && !isDraining();
    }

    HostReport report() {
        HostTable.Identity host = row.identity();
        return new HostReport(
                host.hostId(),
                host.name(),
                host.address(),
                state(),
                host.profile() == null ? null : host.profile().vmm(),
                beat == null ? null : beat.getLoad());
    }

    private HostReport.State state() {
        if (row.lost()) {
            return HostReport.State.LOST;
        }
        if (beat != null && isDraining()) {
            return beat.getLoad().getSandboxCount() == 0 && beat.getLoad().getSnapshotsNotUploaded() == 0
                    ? HostReport.State.DRAINED
                    : HostReport.State.DRAINING;
        }
        return takesSandboxes() ? HostReport.State.READY : HostReport.State.UNREACHABLE;
    }
}
