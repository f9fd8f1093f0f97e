package dev.ramet.activities.template.image;

import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Splitter;
import dev.ramet.activities.ProblemException;
import dev.ramet.proto.egress.ClosedRanges;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.UnknownHostException;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.hc.client5.http.SystemDefaultDnsResolver;
import org.apache.hc.client5.http.classic.methods.HttpGet;
import org.apache.hc.client5.http.config.ConnectionConfig;
import org.apache.hc.client5.http.config.RequestConfig;
import org.apache.hc.client5.http.impl.classic.CloseableHttpClient;
import org.apache.hc.client5.http.impl.classic.HttpClients;
import org.apache.hc.client5.http.impl.io.ManagedHttpClientConnectionFactory;
import org.apache.hc.client5.http.impl.io.PoolingHttpClientConnectionManagerBuilder;
import org.apache.hc.core5.http.ClassicHttpResponse;
import org.apache.hc.core5.http.config.Http1Config;
import org.apache.hc.core5.io.CloseMode;
import org.apache.hc.core5.util.Timeout;
import org.jspecify.annotations.Nullable;

/**
 * Requests to the hosts that tenants and their registries name. Each is HTTPS to a public address, unless the operator
 * has listed its origin. The address is checked as it is dialled, so neither a redirect nor DNS can lead elsewhere.
 */
public final class RegistryHttp implements AutoCloseable {
    private static final int MAX_REDIRECTS = 5;
    private static final int MAX_CONNECTIONS = 1000;
    private static final Set<Integer> REDIRECTS = Set.of(301, 302, 303, 307, 308);
    private static final String ADVICE = "; the operator can allow it with RAMET_REGISTRIES";
    private static final String ACCEPTED = String.join(
            ", ",
            "application/vnd.oci.image.index.v1+json",
            "application/vnd.oci.image.manifest.v1+json",
            "application/vnd.docker.distribution.manifest.list.v2+json",
            "application/vnd.docker.distribution.manifest.v2+json",
            "*/*");

    private final Set<Origin> listed;
    private final CloseableHttpClient client;

    private record Origin(String scheme, String host, int port) {
        static Origin of(URI uri) {
            String scheme = requireNonNullElse(uri.getScheme(), "").toLowerCase(Locale.ROOT);
            int usualPort = scheme.equals("http") ? 80 : 443;
            return new Origin(
                    scheme,
                    requireNonNullElse(uri.getHost(), "").toLowerCase(Locale.ROOT),
                    uri.getPort() < 0 ? usualPort : uri.getPort());
        }
    }

    /** {@code challenge} is the WWW-Authenticate header of the host that was asked, and of no other. */
    record Answer(int status, String challenge, InputStream body, HttpGet request) implements AutoCloseable {
        /** Closing the body would first read all the rest of it. */
        @Override
        public void close() {
            request.cancel();
        }
    }

    /** {@code origins} is the operator's setting, "URL,...", which may be empty. */
    public RegistryHttp(String origins) {
        listed = Splitter.on(',')
                .trimResults()
                .omitEmptyStrings()
                .splitToStream(origins)
                .map(RegistryHttp::parseOrigin)
                .collect(Collectors.toUnmodifiableSet());
        client = HttpClients.custom()
                .setConnectionManager(PoolingHttpClientConnectionManagerBuilder.create()
                        .setDnsResolver(new PublicAddresses())
                        .setConnectionFactory(ManagedHttpClientConnectionFactory.builder()
                                .http1Config(Http1Config.custom()
                                        .setMaxLineLength(16 * 1024)
                                        .setMaxHeaderCount(200)
                                        .build())
                                .build())
                        .setMaxConnTotal(MAX_CONNECTIONS)
                        .setMaxConnPerRoute(MAX_CONNECTIONS)
                        .setDefaultConnectionConfig(ConnectionConfig.custom()
                                .setConnectTimeout(Timeout.ofSeconds(15))
                                .setSocketTimeout(Timeout.ofSeconds(60))
                                .build())
                        .build())
                .setConnectionReuseStrategy((_, _, _) -> false)
                .setUserAgent("ramet")
                .disableRedirectHandling()
                .disableCookieManagement()
                .disableContentCompression()
                .disableAutomaticRetries()
                .setDefaultRequestConfig(RequestConfig.custom()
                        .setAuthenticationEnabled(false)
                        .setProtocolUpgradeEnabled(false)
                        .build())
                .build();
    }

    URI rootOf(String server) {
        URI plain = URI.create("http://" + server + "/v2/");
        return listed.contains(Origin.of(plain)) ? plain : URI.create("https://" + server + "/v2/");
    }

    /** The credential goes to no other origin. */
    Answer get(URI first, @Nullable String authorization) throws IOException {
        URI uri = first;
        for (int redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
            Origin origin = Origin.of(uri);
            if (!listed.contains(origin)
                    && (!origin.scheme().equals("https") || origin.host().isEmpty())) {
                throw new IOException("it leads to %s, which is not HTTPS%s"
                        .formatted(ProblemException.quote(origin.scheme() + "://" + origin.host()), ADVICE));
            }
            boolean isAsked = origin.equals(Origin.of(first));
            HttpGet request = new HttpGet(uri);
            request.setHeader("Accept", ACCEPTED);
            if (authorization != null && isAsked) {
                request.setHeader("Authorization", authorization);
            }
            ClassicHttpResponse response = client.executeOpen(null, request, null);
            if (!REDIRECTS.contains(response.getCode())) {
                InputStream body = response.getEntity() == null
                        ? InputStream.nullInputStream()
                        : response.getEntity().getContent();
                return new Answer(
                        response.getCode(), isAsked ? header(response, "WWW-Authenticate") : "", body, request);
            }
            request.cancel();
            uri = uri.resolve(header(response, "Location"));
        }
        throw new IOException("it redirects more than %d times".formatted(MAX_REDIRECTS));
    }

    @Override
    public void close() {
        client.close(CloseMode.IMMEDIATE);
    }

    private static String header(ClassicHttpResponse response, String name) {
        return response.containsHeader(name) ? response.getFirstHeader(name).getValue() : "";
    }

    private static Origin parseOrigin(String text) {
        if (!text.matches("https?://[\\w.-]+(:\\d{1,5})?/?")) {
            throw new IllegalArgumentException(
                    "RAMET_REGISTRIES must be origins such as https://images.internal or http://127.0.0.1:5000, not '%s'"
                            .formatted(text));
        }
        return Origin.of(URI.create(text));
    }

    private final class PublicAddresses extends SystemDefaultDnsResolver {
        private final ClosedRanges closed = ClosedRanges.parse("");

        @Override
        public List<InetSocketAddress> resolve(String host, int port) throws UnknownHostException {
            boolean isListed =
                    listed.stream().anyMatch(origin -> origin.host().equalsIgnoreCase(host) && origin.port() == port);
            List<InetSocketAddress> allowed = Arrays.stream(resolve(host))
                    .map(address -> new InetSocketAddress(address, port))
                    .filter(address -> isListed || closed.mayDial(address))
                    .toList();
            if (allowed.isEmpty()) {
                throw new UnknownHostException("%s:%d has no public address%s".formatted(host, port, ADVICE));
            }
            return allowed;
        }
    }
}
