package dev.ramet.hostd.gateway.proxy;

import com.google.common.net.HostAndPort;
import dev.ramet.hostd.gateway.http.Filter;
import dev.ramet.hostd.gateway.http.Messages;
import dev.ramet.hostd.gateway.http.Refusal;
import dev.ramet.hostd.gateway.http.Route;
import dev.ramet.hostd.gateway.secrets.Redactor;
import dev.ramet.hostd.gateway.secrets.Swap;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponse;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.channels.SocketChannel;
import java.util.List;
import java.util.Optional;

/** Plain HTTP through the upstream proxy, in absolute form, since proxies commonly refuse a tunnel to port 80. */
record PlainRoute(Dialer dialer, UpstreamProxy upstream, InetSocketAddress destination) implements Route {
    static final int PORT = 80;

    @Override
    public String server() {
        return Dialer.literal(destination);
    }

    @Override
    public void prepare(HttpRequest request) {
        HostAndPort target = dialer.target(destination, Messages.hostOf(request, PORT));
        String authority = HostAndPort.fromHost(target.getHost()).toString();
        request.setUri("http://" + authority + request.uri());
        // Some proxies route by Host.
        request.headers().set(HttpHeaderNames.HOST, authority);
        upstream.credentials()
                .ifPresent(basic -> request.headers().set(HttpHeaderNames.PROXY_AUTHORIZATION, "Basic " + basic));
    }

    @Override
    public SocketChannel connect() throws IOException {
        dialer.check(destination);
        return upstream.connect();
    }

    /** A proxy's error page may quote the request, with the operator's credentials. */
    @Override
    public Optional<Filter> inspect(HttpResponse response) throws Refusal {
        if (response.status().code() == 407) {
            throw Refusal.badGateway("cannot reach " + server() + ": the upstream proxy answered 407");
        }
        return upstream.credentials()
                .filter(_ -> response.status().code() >= 400)
                .map(basic -> {
                    List<Swap> swaps = Swap.of(basic, "hidden").echoes().toList();
                    Redactor redactor = new Redactor(() -> swaps);
                    redactor.redact(response);
                    return redactor;
                });
    }
}
