package dev.ramet.api.preview.proxy;

import dev.ramet.activities.catalog.Sandboxes;
import dev.ramet.activities.guest.Guests;
import dev.ramet.activities.preview.Previews;
import dev.ramet.api.access.Access;
import java.io.IOException;
import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;

/** The reverse proxy into sandboxes, on a port of its own. */
public final class PreviewProxy implements AutoCloseable {
    private final Listener listener;
    private final UrlPattern urls;
    private final Traffic traffic;

    /**
     * How the proxy is reached, and what it holds.
     *
     * @param urls null for {@code *.localhost} and the port that it listens on
     */
    public record Options(
            InetSocketAddress address, @Nullable UrlPattern urls, ProxyLimits limits) {}

    public PreviewProxy(Options options, PreviewDirectory previews, Access access, Sandboxes sandboxes, Guests guests)
            throws IOException {
        listener = new Listener(options.address(), options.limits());
        urls = options.urls() == null ? UrlPattern.localhost(listener.port()) : options.urls();
        traffic = new Traffic(previews, options.limits());
        Gatekeeper gatekeeper = new Gatekeeper(previews, access, urls);
        listener.start(new Conversations(gatekeeper, traffic, sandboxes, guests, options.limits())::serve);
    }

    public int port() {
        return listener.port();
    }

    /** What follows a label and its dot in a preview's host name, with the port. */
    public String domain() {
        return urls.domain() + urls.portSuffix();
    }

    /** A private preview's URL carries its token. */
    public String urlOf(Previews.Exposed exposed) {
        String url = urls.urlOf(exposed.token().label());
        return exposed.preview().isPublic()
                ? url
                : url + "?" + Credentials.QUERY_PARAMETER + "="
                        + exposed.token().text();
    }

    /** Cuts the connections to previews that are gone, or have become private since they were made. */
    public void endRevoked() {
        traffic.endRevoked();
    }

    @Override
    public void close() {
        listener.close();
    }
}
