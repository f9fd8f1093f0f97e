package dev.ramet.api.access;

import com.nimbusds.jose.jwk.JWK;
import com.nimbusds.jose.jwk.JWKSelector;
import com.nimbusds.jose.jwk.JWKSet;
import com.nimbusds.jose.jwk.source.JWKSource;
import com.nimbusds.jose.proc.SecurityContext;
import com.nimbusds.jose.util.DefaultResourceRetriever;
import com.nimbusds.jose.util.JSONObjectUtils;
import com.nimbusds.jose.util.ResourceRetriever;
import dev.ramet.activities.ProblemException;
import dev.ramet.workflows.ProblemCode;
import io.github.bucket4j.Bucket;
import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.text.ParseException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * An OIDC provider's public keys, found by discovery or at a known path. The library's own cache would not do: once it limits fetches, it
 * reports an unknown key and an outage alike.
 */
final class ProviderKeys implements JWKSource<SecurityContext> {
    static final Duration FRESH_FOR = Duration.ofMinutes(5);
    static final Duration USABLE_FOR = Duration.ofHours(1);
    static final int FETCH_BURST = 5;
    static final Duration FETCH_INTERVAL = Duration.ofSeconds(5);

    private static final Logger LOG = LoggerFactory.getLogger(ProviderKeys.class);
    private static final String DISCOVERY_PATH = "/.well-known/openid-configuration";
    private static final int TIMEOUT_MILLIS = 5000;
    private static final int MAX_DOCUMENT_BYTES = 512 * 1024;
    private static final Set<String> LOOPBACK = Set.of("localhost", "127.0.0.1", "[::1]");

    private final ResourceRetriever retriever =
            new DefaultResourceRetriever(TIMEOUT_MILLIS, TIMEOUT_MILLIS, MAX_DOCUMENT_BYTES);
    private final ReentrantLock fetching = new ReentrantLock();
    private final String issuer;
    private final URI first;
    private final boolean discovers;
    private final InstantSource clock;
    private final Bucket fetches;
    private volatile Known known = new Known(new JWKSet(), Instant.EPOCH, false);

    private record Known(JWKSet keys, Instant fetchedAt, boolean lastFetchFailed) {}

    ProviderKeys(String issuer, InstantSource clock) {
        this(issuer, DISCOVERY_PATH, clock);
    }

    /** The path is under the issuer's URL. Any but that of the discovery document has the keys themselves. */
    ProviderKeys(String issuer, String path, InstantSource clock) {
        this.issuer = issuer;
        this.discovers = path.equals(DISCOVERY_PATH);
        this.clock = clock;
        try {
            first = trusted(issuer.replaceFirst("/$", "") + path);
        } catch (URISyntaxException e) {
            throw new IllegalArgumentException("The OIDC issuer %s is no good: %s".formatted(issuer, e.getReason()), e);
        }
        fetches = Buckets.of(FETCH_BURST, FETCH_INTERVAL, clock);
    }

    @Override
    public List<JWK> get(JWKSelector selector, @Nullable SecurityContext context) {
        Known before = known;
        boolean usable = !select(selector, before, USABLE_FOR).isEmpty();
        // Whoever has a usable key does not queue behind a fetch, which may be slow.
        if (select(selector, before, FRESH_FOR).isEmpty() && !(usable && fetching.isLocked())) {
            refresh(before);
        }
        Known now = known;
        List<JWK> keys = select(selector, now, USABLE_FOR);
        if (keys.isEmpty() && now.lastFetchFailed()) {
            throw new ProblemException(
                    ProblemCode.UNAVAILABLE,
                    "The OIDC provider's keys cannot be fetched, so the token cannot be checked. Try again.");
        }
        return keys;
    }

    private List<JWK> select(JWKSelector selector, Known from, Duration maxAge) {
        return clock.instant().isBefore(from.fetchedAt().plus(maxAge)) ? selector.select(from.keys()) : List.of();
    }

    /** Those who wait for a fetch share its outcome. */
    @SuppressWarnings("ReferenceEquality") // Each fetch makes a new object, which may equal the last.
    private void refresh(Known before) {
        fetching.lock();
        try {
            if (known == before && fetches.tryConsume(1)) {
                known = new Known(fetch(), clock.instant(), false);
            }
        } catch (IOException | ParseException | URISyntaxException | RuntimeException e) {
            // The parser lets unchecked exceptions out for some documents, such as "null".
            if (!before.lastFetchFailed()) {
                LOG.warn("The keys of the OIDC provider {} cannot be fetched: {}", issuer, e.toString());
            }
            known = new Known(before.keys(), before.fetchedAt(), true);
        } finally {
            fetching.unlock();
        }
    }

    private JWKSet fetch() throws IOException, ParseException, URISyntaxException {
        Map<String, Object> document = JSONObjectUtils.parse(read(first));
        if (!discovers) {
            return JWKSet.parse(document);
        }
        if (!issuer.equals(document.get("issuer"))) {
            throw new IOException("its discovery document names the issuer " + document.get("issuer"));
        }
        if (!(document.get("jwks_uri") instanceof String location)) {
            throw new IOException("its discovery document has no jwks_uri");
        }
        return JWKSet.parse(read(trusted(location)));
    }

    private String read(URI location) throws IOException {
        return retriever.retrieveResource(location.toURL()).getContent();
    }

    private static URI trusted(String url) throws URISyntaxException {
        URI uri = new URI(url);
        if (uri.getHost() == null
                || !("https".equals(uri.getScheme())
                        || ("http".equals(uri.getScheme()) && LOOPBACK.contains(uri.getHost())))) {
            throw new URISyntaxException(url, "it must be an https URL, or http on loopback");
        }
        return uri;
    }
}
