package dev.ramet.activities.hosts;

import dev.ramet.proto.host.HostDescription;
import dev.ramet.proto.host.Size;
import java.util.List;
import java.util.Optional;

/** Finds hosts: a single machine's one, or a cluster's many. */
public interface Hosts extends AutoCloseable {
    /** Some host that takes new sandboxes. It may have no room. */
    HostDescription place();

    /** The host on which a sandbox of a built-in template is first to be tried. */
    HostDescription place(String template, Size size);

    /** Every host that may be running VMs, whether or not it answers. A lost one is left out: it is fenced. */
    List<String> liveIds();

    /** Those of the live ones that are worth calling now. */
    List<String> answeringIds();

    /** Whether it is known not to answer, and is not yet lost. */
    boolean isSilent(String hostId);

    HostClient byId(String hostId);

    /** That host or, if it is lost, another that can act on what it left in the bucket. */
    HostClient keeperOf(String hostId);

    /** Empty on a single machine. */
    Optional<Fleet> fleet();

    /** For the operator, oldest first. */
    List<HostReport> reports();

    /** Starts or ends the operator's drain of a host. */
    void setDraining(String hostId, boolean draining);

    @Override
    void close();
}
