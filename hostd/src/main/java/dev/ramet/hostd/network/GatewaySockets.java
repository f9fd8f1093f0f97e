package dev.ramet.hostd.network;

import com.google.common.io.Closer;
import dev.ramet.hostd.gateway.Listeners;
import dev.ramet.hostd.network.rules.Layout;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardProtocolFamily;
import java.net.StandardSocketOptions;
import java.nio.channels.DatagramChannel;
import java.nio.channels.ServerSocketChannel;
import java.util.List;

/** Opens a gateway's sockets in the calling thread's namespace. */
final class GatewaySockets {
    private static final InetAddress GATEWAY = InetAddress.ofLiteral(Layout.GATEWAY_IPV4);
    private static final int BACKLOG = 256;

    private GatewaySockets() {}

    /** With its first channel the JDK opens a socket of its own, which would keep that namespace alive for good. */
    static void initializeJdk() throws IOException {
        DatagramChannel.open().close();
        ServerSocketChannel.open().close();
    }

    static Listeners open() throws IOException {
        Closer opened = Closer.create();
        try {
            InetSocketAddress resolver = new InetSocketAddress(GATEWAY, Layout.RESOLVER_PORT);
            return new Listeners(
                    opened.register(DatagramChannel.open(StandardProtocolFamily.INET))
                            .bind(resolver),
                    listen(opened, resolver),
                    listen(opened, new InetSocketAddress(Layout.PROXY_PORT)),
                    listen(opened, new InetSocketAddress(GATEWAY, Layout.RELAY_PORT)));
        } catch (IOException e) {
            opened.close();
            throw e;
        }
    }

    static void close(Listeners listeners) throws IOException {
        Closer all = Closer.create();
        List.of(listeners.resolverUdp(), listeners.resolverTcp(), listeners.proxy(), listeners.relay())
                .forEach(all::register);
        all.close();
    }

    /** The connections of a hostd that was killed may still hold the port. */
    private static ServerSocketChannel listen(Closer opened, InetSocketAddress address) throws IOException {
        return opened.register(ServerSocketChannel.open())
                .setOption(StandardSocketOptions.SO_REUSEADDR, true)
                .bind(address, BACKLOG);
    }
}
