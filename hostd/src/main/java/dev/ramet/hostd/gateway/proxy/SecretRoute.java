package dev.ramet.hostd.gateway.proxy;

import static java.util.Objects.requireNonNull;

import dev.ramet.hostd.gateway.http.Filter;
import dev.ramet.hostd.gateway.http.Messages;
import dev.ramet.hostd.gateway.http.Refusal;
import dev.ramet.hostd.gateway.http.Route;
import dev.ramet.hostd.gateway.policy.Denials.Reason;
import dev.ramet.hostd.gateway.secrets.SecretHeaders;
import io.netty.channel.Channel;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslHandler;
import io.netty.util.concurrent.Future;
import java.io.IOException;
import java.nio.channels.SocketChannel;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** To a secret's host, by its name and with its certificate verified, whatever address the guest had for it. */
final class SecretRoute implements Route {
    private static final int HANDSHAKE_MILLIS = 30_000;

    private final Dialer dialer;
    private final SslContext tls;
    private final String host;
    private final int port;
    private @Nullable SecretHeaders exchange;

    SecretRoute(Dialer dialer, SslContext tls, String host, int port) {
        this.dialer = dialer;
        this.tls = tls;
        this.host = host;
        this.port = port;
    }

    @Override
    public String server() {
        return host;
    }

    @Override
    public void prepare(HttpRequest request) throws Refusal {
        // A server with many sites picks one by Host, and another site may be the guest's own.
        String asked = Messages.hostOf(request, port);
        if (!asked.equals(host)) {
            dialer.denials().add("https", asked, port, Reason.HOST_MISMATCH, 1);
            throw Refusal.invalid(421, "needs the Host header to be " + host + ", the name of this connection.");
        }
        exchange = new SecretHeaders(dialer.permissions(), host, request);
    }

    @Override
    public SocketChannel connect() throws IOException {
        return dialer.toName(host, port);
    }

    @Override
    public Future<?> secure(Channel server) {
        SslHandler handler = tls.newHandler(server.alloc(), host, port);
        handler.setHandshakeTimeoutMillis(HANDSHAKE_MILLIS);
        server.pipeline().addLast(handler);
        return handler.handshakeFuture();
    }

    @Override
    public Optional<Filter> inspect(HttpResponse response) throws Refusal {
        return Optional.of(requireNonNull(exchange).redact(response));
    }
}
