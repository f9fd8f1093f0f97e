package dev.ramet.activities.hosts;

import dev.ramet.proto.host.HostDescription;

/** Finds hosts. There is one, and it answers for every host id that the catalog has. */
public final class Hosts {
    private final HostClient only;

    public Hosts(HostClient only) {
        this.only = only;
    }

    /** The host on which a new sandbox would start. */
    public HostDescription place() {
        return only.describe();
    }

    public HostClient byId(String hostId) {
        return only;
    }
}
