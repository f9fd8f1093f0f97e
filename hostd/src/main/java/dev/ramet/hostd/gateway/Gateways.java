package dev.ramet.hostd.gateway;

import dev.ramet.hostd.gateway.policy.ClosedRanges;
import dev.ramet.hostd.gateway.policy.Denials;
import dev.ramet.hostd.gateway.policy.Firewall;
import dev.ramet.proto.host.NetworkSettings;
import java.io.IOException;

/** What all of a host's gateways share. */
public final class Gateways implements AutoCloseable {
    /** Each setting is the operator's text, and empty if not given. */
    public Gateways(ClosedRanges closed, String dnsServers, String upstreamProxy, String extraCaFile)
            throws IOException {}

    public boolean hasUpstreamProxy() {
        return false;
    }

    public Gateway open(Listeners listeners, Firewall firewall, Denials denials, NetworkSettings settings)
            throws IOException {
        return new Gateway();
    }

    @Override
    public void close() {}
}
