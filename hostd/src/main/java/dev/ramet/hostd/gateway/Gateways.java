package dev.ramet.hostd.gateway;

import dev.ramet.hostd.gateway.dns.DnsService;
import dev.ramet.hostd.gateway.dns.NameServers;
import dev.ramet.hostd.gateway.dns.Resolver;
import dev.ramet.hostd.gateway.policy.Denials;
import dev.ramet.hostd.gateway.policy.Firewall;
import dev.ramet.hostd.gateway.policy.Permissions;
import dev.ramet.hostd.gateway.policy.Policy;
import dev.ramet.hostd.gateway.proxy.Dialer;
import dev.ramet.hostd.gateway.proxy.Proxy;
import dev.ramet.hostd.gateway.proxy.TlsContexts;
import dev.ramet.hostd.gateway.proxy.UpstreamProxy;
import dev.ramet.hostd.gateway.relay.ApiRoute;
import dev.ramet.hostd.gateway.transport.Acceptor;
import dev.ramet.hostd.gateway.transport.Limits;
import dev.ramet.proto.egress.ClosedRanges;
import dev.ramet.proto.host.NetworkSettings;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.nio.NioIoHandler;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;

/** What all of a host's gateways share: the operator's settings, the event loops and the TLS contexts. */
public final class Gateways implements AutoCloseable {
    private static final int MAX_LOOPS = 8;

    private final ClosedRanges closed;
    private final NameServers nameServers;
    private final Optional<UpstreamProxy> upstream;
    private final TlsContexts tls;
    private final Limits limits;
    private final EventLoopGroup loops;

    /**
     * Each setting is the operator's text, and empty if not given.
     *
     * @throws IllegalArgumentException with a message for the operator
     */
    public Gateways(ClosedRanges closed, String dnsServers, String upstreamProxy, String extraCaFile)
            throws IOException {
        this(
                closed,
                NameServers.parse(dnsServers, Path.of("/etc/resolv.conf")),
                upstreamProxy,
                extraCaFile,
                Limits.STANDARD);
    }

    Gateways(ClosedRanges closed, NameServers nameServers, String upstreamProxy, String extraCaFile, Limits limits)
            throws IOException {
        this.closed = closed;
        this.nameServers = nameServers;
        this.upstream = UpstreamProxy.parse(upstreamProxy);
        this.tls = new TlsContexts(extraCaFile);
        this.limits = limits;
        this.loops = new MultiThreadIoEventLoopGroup(
                Math.min(Runtime.getRuntime().availableProcessors(), MAX_LOOPS),
                new DefaultThreadFactory("gateway", true),
                NioIoHandler.newFactory());
    }

    public boolean hasUpstreamProxy() {
        return upstream.isPresent();
    }

    /** Starts to serve one guest. The listeners are the gateway's to close, unless the settings are refused. */
    public Gateway open(Listeners listeners, Firewall firewall, Denials denials, NetworkSettings settings)
            throws IOException {
        Permissions permissions = new Permissions(new Policy(settings), firewall);
        Resolver resolver = new Resolver(nameServers, closed, permissions, denials, limits.queries());
        Dialer dialer = new Dialer(closed, nameServers, upstream, permissions, denials);
        Proxy proxy = new Proxy(firewall, dialer, tls, limits.greeting());
        List<Acceptor> acceptors = List.of(
                DnsService.tcp(listeners.resolverTcp(), resolver),
                new Acceptor(listeners.proxy(), limits.connections(), limits.silence(), proxy::serve),
                new Acceptor(
                        listeners.relay(),
                        limits.connections() / 4,
                        limits.silence(),
                        guest -> ApiRoute.serve(guest, permissions, limits.greeting())));
        return new Gateway(loops.next(), permissions, DnsService.udp(listeners.resolverUdp(), resolver), acceptors);
    }

    @Override
    public void close() {
        var _ = loops.shutdownGracefully(0, 1, TimeUnit.SECONDS).awaitUninterruptibly();
    }
}
