package dev.ramet.activities.hosts;

import dev.ramet.activities.ProblemException;
import dev.ramet.proto.host.HeartbeatRequest;
import dev.ramet.proto.host.HeartbeatResponse;
import dev.ramet.proto.host.HostDescription;
import dev.ramet.proto.host.Size;
import dev.ramet.workflows.ProblemCode;
import java.util.List;
import java.util.Optional;

/** A single machine's host. It has no lease and is never lost, and it answers for every host id that the catalog has. */
public final class OneHost implements Hosts {
    private final HostClient only;

    public OneHost(HostClient only) {
        this.only = only;
    }

    @Override
    public HostDescription place() {
        return only.describe();
    }

    @Override
    public HostDescription place(String template, Size size) {
        return place();
    }

    @Override
    public List<String> liveIds() {
        return List.of(place().getHostId());
    }

    @Override
    public List<String> answeringIds() {
        return liveIds();
    }

    @Override
    public boolean isSilent(String hostId) {
        return false;
    }

    @Override
    public HostClient byId(String hostId) {
        return only;
    }

    @Override
    public HostClient keeperOf(String hostId) {
        return only;
    }

    @Override
    public Optional<Fleet> fleet() {
        return Optional.empty();
    }

    @Override
    public List<HostReport> reports() {
        HeartbeatResponse beat = only.heartbeat(HeartbeatRequest.getDefaultInstance());
        HostDescription host = beat.getDescription();
        return List.of(new HostReport(
                host.getHostId(), null, only.address(), HostReport.State.READY, host.getVmm(), beat.getLoad()));
    }

    @Override
    public void setDraining(String hostId, boolean draining) {
        if (!hostId.equals(place().getHostId())) {
            throw HostReport.unknown(hostId);
        }
        if (draining) {
            throw new ProblemException(
                    ProblemCode.CONFLICT,
                    "This server has one host, so its sandboxes have nowhere to go. Pause them instead.");
        }
    }

    @Override
    public void close() {
        only.close();
    }
}
