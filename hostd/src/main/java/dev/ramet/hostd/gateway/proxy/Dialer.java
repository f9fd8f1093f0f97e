package dev.ramet.hostd.gateway.proxy;

import com.google.common.net.HostAndPort;
import com.google.common.net.InetAddresses;
import dev.ramet.hostd.gateway.dns.NameServers;
import dev.ramet.hostd.gateway.dns.Resolver;
import dev.ramet.hostd.gateway.policy.Denials;
import dev.ramet.hostd.gateway.policy.Denials.Reason;
import dev.ramet.hostd.gateway.policy.Permissions;
import dev.ramet.hostd.gateway.transport.Connections;
import dev.ramet.proto.egress.ClosedRanges;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.channels.SocketChannel;
import java.util.List;
import java.util.Optional;
import org.xbill.DNS.Name;
import org.xbill.DNS.Type;

/** Makes hostd's connections for one guest. No firewall rule confines hostd, so each is checked here. Its calls block. */
public record Dialer(
        ClosedRanges closed,
        NameServers nameServers,
        Optional<UpstreamProxy> upstream,
        Permissions permissions,
        Denials denials) {
    private static final int ADDRESSES_TRIED_PER_FAMILY = 2;

    void check(InetSocketAddress destination) throws IOException {
        if (!closed.mayDial(destination)) {
            denials.add("tcp", literal(destination), destination.getPort(), Reason.CLOSED_RANGE, 1);
            throw new IOException("its address is in a closed range");
        }
    }

    /** The claimed name is what the guest calls the destination, or empty. */
    SocketChannel toAddress(InetSocketAddress destination, String claimedName) throws IOException {
        check(destination);
        return upstream.isPresent()
                ? upstream.get().tunnel(target(destination, claimedName))
                : Connections.connect(destination);
    }

    /** A proxy filters by name. It is given the guest's only if that is known to lead where the kernel let it go. */
    HostAndPort target(InetSocketAddress destination, String claimedName) {
        String host = permissions.vouchesFor(claimedName, destination) ? claimedName : literal(destination);
        return HostAndPort.fromParts(host, destination.getPort());
    }

    SocketChannel toName(String name, int port) throws IOException {
        IOException failure = null;
        boolean sawClosed = false;
        for (int type : List.of(Type.A, Type.AAAA)) {
            List<InetSocketAddress> found = nameServers.find(Name.fromString(name, Name.root), type).records().stream()
                    .map(record -> new InetSocketAddress(Resolver.addressOf(record), port))
                    .toList();
            List<InetSocketAddress> permitted =
                    found.stream().filter(closed::mayDial).toList();
            sawClosed |= permitted.size() < found.size();
            if (upstream.isPresent() && !permitted.isEmpty()) {
                return upstream.get().tunnel(HostAndPort.fromParts(name, port));
            }
            for (InetSocketAddress address :
                    permitted.subList(0, Math.min(permitted.size(), ADDRESSES_TRIED_PER_FAMILY))) {
                try {
                    return Connections.connect(address);
                } catch (IOException cause) {
                    failure = failure == null ? cause : failure;
                }
            }
        }
        if (failure != null) {
            throw failure;
        }
        if (sawClosed) {
            denials.add("https", name, port, Reason.CLOSED_RANGE, 1);
        }
        throw new IOException(sawClosed ? "its addresses are in a closed range" : "it has no address");
    }

    static String literal(InetSocketAddress destination) {
        return InetAddresses.toAddrString(destination.getAddress());
    }
}
