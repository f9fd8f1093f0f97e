package dev.ramet.hostd.gateway.proxy;

import com.google.common.base.Strings;
import dev.ramet.hostd.gateway.http.HttpForwarder;
import dev.ramet.hostd.gateway.policy.Firewall;
import dev.ramet.hostd.gateway.policy.Permissions;
import dev.ramet.hostd.gateway.transport.Background;
import dev.ramet.hostd.gateway.transport.Connections;
import dev.ramet.hostd.gateway.transport.GuestConnection;
import dev.ramet.hostd.gateway.transport.Splice;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.ssl.AbstractSniHandler;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslHandler;
import io.netty.util.concurrent.Future;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.SocketChannel;
import java.security.GeneralSecurityException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Takes one guest's redirected connections. It opens TLS to a secret's host, and passes the rest on unchanged. */
public final class Proxy {
    private static final int MAX_HELLO_BYTES = 32 * 1024;

    private final Firewall firewall;
    private final Dialer dialer;
    private final Permissions permissions;
    private final TlsContexts tls;
    private final Duration greeting;

    public Proxy(Firewall firewall, Dialer dialer, TlsContexts tls, Duration greeting) {
        this.firewall = firewall;
        this.dialer = dialer;
        this.permissions = dialer.permissions();
        this.tls = tls;
        this.greeting = greeting;
    }

    public void serve(GuestConnection guest) {
        InetSocketAddress destination = redirectedFrom(guest);
        if (destination == null) {
            Connections.reset(guest);
            return;
        }
        if (destination.getPort() == PlainRoute.PORT && dialer.upstream().isPresent()) {
            HttpForwarder.serve(guest, new PlainRoute(dialer, dialer.upstream().get(), destination), greeting);
            guest.keepWhile(() -> permissions.stillAllows(destination));
        } else {
            guest.pipeline().addLast(new Hello(guest, destination));
        }
    }

    /** Null for a connection straight to the proxy's port, which no policy has permitted. */
    private @Nullable InetSocketAddress redirectedFrom(GuestConnection guest) {
        try {
            InetSocketAddress destination = firewall.originalDestination(guest.socket());
            return destination.equals(guest.localAddress()) ? null : destination;
        } catch (IOException _) {
            return null;
        }
    }

    private boolean hasSecrets(String name) {
        return !permissions.policy().secretsFor(name).isEmpty();
    }

    /** Holds the guest's first bytes until the handlers for the name in them are in place. */
    private final class Hello extends AbstractSniHandler<Runnable> {
        private final GuestConnection guest;
        private final InetSocketAddress destination;

        Hello(GuestConnection guest, InetSocketAddress destination) {
            super(MAX_HELLO_BYTES, greeting.toMillis());
            this.guest = guest;
            this.destination = destination;
        }

        @Override
        protected Future<Runnable> lookup(ChannelHandlerContext context, @Nullable String serverName) {
            guest.config().setAutoRead(false);
            String name = Strings.nullToEmpty(serverName).replaceFirst("\\.\\z", "");
            boolean intercepted = hasSecrets(name);
            // Once a name gains or loses its secrets, its clients must connect again.
            guest.keepWhile(
                    () -> hasSecrets(name) == intercepted && (intercepted || permissions.stillAllows(destination)));
            if (!guest.isActive()) {
                return context.executor().newFailedFuture(new ClosedChannelException());
            }
            return Background.runWhileOpen(guest, () -> intercepted ? intercept(name) : splice(name));
        }

        /** A decoder that has passed nothing on asks for more, which would pile up during the lookup. */
        @Override
        public void channelReadComplete(ChannelHandlerContext context) {}

        private Runnable intercept(String name) throws IOException, GeneralSecurityException {
            dialer.check(destination);
            SslContext leaf = tls.towardsGuest(permissions.policy().authority(), name);
            SecretRoute route = new SecretRoute(dialer, tls.towardsServers(), name, destination.getPort());
            return () -> {
                if (guest.isActive()) {
                    SslHandler handler = leaf.newHandler(guest.alloc());
                    handler.setHandshakeTimeoutMillis(greeting.toMillis());
                    guest.pipeline().addLast(handler);
                    HttpForwarder.serve(guest, route, greeting);
                    guest.pipeline().remove(this);
                }
            };
        }

        private Runnable splice(String name) throws IOException {
            SocketChannel socket = dialer.toAddress(destination, name);
            return () -> {
                Channel server = Connections.beside(guest, socket);
                if (guest.isActive()) {
                    Splice.join(guest, server);
                    guest.pipeline().remove(this);
                } else {
                    Connections.reset(server);
                }
            };
        }

        @Override
        protected void onLookupComplete(
                ChannelHandlerContext context, @Nullable String serverName, Future<Runnable> handover) {
            if (handover.isSuccess()) {
                handover.getNow().run();
            } else {
                Connections.reset(guest);
            }
        }

        @Override
        public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
            Connections.reset(guest);
        }
    }
}
