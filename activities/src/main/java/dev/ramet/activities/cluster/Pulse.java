package dev.ramet.activities.cluster;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.hosts.HostClient;
import dev.ramet.proto.host.FenceRequest;
import dev.ramet.proto.host.Grant;
import dev.ramet.proto.host.HeartbeatRequest;
import dev.ramet.proto.host.HeartbeatResponse;
import dev.ramet.proto.host.LeasesGrpc;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps asking one address for a heartbeat, on a thread of its own, so that a silent host delays no other's lease. */
final class Pulse implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Pulse.class);
    private static final Duration FENCE_TIMEOUT = Duration.ofMinutes(5);

    private final HostClient client;
    private final Duration interval;
    private final Thread thread;
    private volatile @Nullable HeartbeatResponse latest;
    private volatile Grant grant = Grant.getDefaultInstance();
    private volatile String givenUpId = "";
    private volatile boolean closed;
    private String lastComplaint = "";

    Pulse(HostClient client, Duration interval) {
        this.client = client;
        this.interval = interval;
        this.thread = Thread.ofVirtual().name("pulse-" + client.address()).unstarted(this::run);
    }

    void start() {
        thread.start();
    }

    /** Empty if the last one failed. */
    Optional<HeartbeatResponse> latest() {
        return Optional.ofNullable(latest);
    }

    /** Whether the lease that is being handed on began within so long of that heartbeat. */
    boolean hasGrantedWithin(Duration age, HeartbeatResponse beat) {
        Grant last = grant;
        return last.getHostId().equals(beat.getDescription().getHostId())
                && last.getFrom().getClockId().equals(beat.getNow().getClockId())
                && beat.getNow().getNanos() - last.getFrom().getNanos() < age.toNanos();
    }

    /** To be called only once the catalog has a renewal that was made after that heartbeat. */
    void grant(HeartbeatResponse beat, Duration lease) {
        grant = Grant.newBuilder()
                .setHostId(beat.getDescription().getHostId())
                .setFrom(beat.getNow())
                .setMillis(lease.toMillis())
                .build();
        LockSupport.unpark(thread);
    }

    /** To be called only once the catalog says that the host is lost. */
    void fence(String hostId) {
        givenUpId = hostId;
    }

    /** Logs what keeps this address out of the cluster, unless that is as before. */
    synchronized void complain(String complaint) {
        if (!complaint.equals(lastComplaint) && !complaint.isEmpty()) {
            LOG.warn("The hostd at {} is not in service: {}", client.address(), complaint);
        }
        lastComplaint = complaint;
    }

    @Override
    public void close() {
        closed = true;
        client.close();
    }

    private void run() {
        while (!closed) {
            try {
                latest = beat();
            } catch (ProblemException failure) {
                if (latest != null || grant.getHostId().isEmpty()) {
                    complain(failure.problem().detail());
                }
                latest = null;
                client.reconnect();
            }
            LockSupport.parkNanos(interval.toNanos());
        }
    }

    private HeartbeatResponse beat() {
        HeartbeatResponse beat =
                client.heartbeat(HeartbeatRequest.newBuilder().setGrant(grant).build());
        String hostId = beat.getDescription().getHostId();
        if (hostId.equals(givenUpId)) {
            FenceRequest request = FenceRequest.newBuilder().setHostId(hostId).build();
            client.ask(LeasesGrpc::newBlockingStub, FENCE_TIMEOUT, leases -> leases.fence(request));
        }
        return beat;
    }
}
