package dev.ramet.hostd.gateway;

import dev.ramet.hostd.gateway.policy.Opening;
import dev.ramet.proto.host.NetworkSettings;
import java.util.Set;

/** One VM's resolver, proxy and relay. */
public final class Gateway implements AutoCloseable {
    public void update(NetworkSettings settings) {}

    public Set<Opening> openings() {
        return Set.of();
    }

    @Override
    public void close() {}
}
