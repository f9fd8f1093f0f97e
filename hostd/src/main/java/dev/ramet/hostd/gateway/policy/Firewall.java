package dev.ramet.hostd.gateway.policy;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.channels.SocketChannel;
import java.util.Set;

/** What a gateway needs of the kernel's side of one sandbox's network. */
public interface Firewall {
    /**
     * Lets the guest reach these, and returns once it can. It is called for each answer, under any policy, one call
     * at a time, on a thread that may block. The guest may cache that answer for a minute.
     */
    void open(Set<Opening> openings) throws IOException;

    /** Where the guest meant a connection to go that was redirected to the proxy. It must not block. */
    InetSocketAddress originalDestination(SocketChannel accepted) throws IOException;
}
