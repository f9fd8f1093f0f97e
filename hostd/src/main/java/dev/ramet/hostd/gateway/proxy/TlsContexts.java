package dev.ramet.hostd.gateway.proxy;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.ramet.proto.egress.Authorities;
import dev.ramet.proto.host.CertificateAuthority;
import io.netty.handler.ssl.ApplicationProtocolConfig;
import io.netty.handler.ssl.ApplicationProtocolConfig.Protocol;
import io.netty.handler.ssl.ApplicationProtocolConfig.SelectedListenerFailureBehavior;
import io.netty.handler.ssl.ApplicationProtocolConfig.SelectorFailureBehavior;
import io.netty.handler.ssl.ApplicationProtocolNames;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslProvider;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509TrustManager;
import org.jspecify.annotations.Nullable;

/** The proxy's two sides of TLS, each made on first use. Its calls block. */
public final class TlsContexts {
    private static final List<Path> SYSTEM_BUNDLES = Stream.of(
                    "/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem")
            .map(Path::of)
            .toList();
    private static final int LEAVES_KEPT = 1024;
    private static final int SESSIONS_PER_LEAF = 16;
    private static final int SERVER_SESSIONS = 1024;
    private static final ApplicationProtocolConfig HTTP_1 = new ApplicationProtocolConfig(
            Protocol.ALPN,
            SelectorFailureBehavior.NO_ADVERTISE,
            SelectedListenerFailureBehavior.ACCEPT,
            ApplicationProtocolNames.HTTP_1_1);

    private record LeafKey(CertificateAuthority authority, String host) {}

    private final List<X509Certificate> extraRoots;
    /** Forks have their parent's authority, and so share its leaves. */
    private final Cache<LeafKey, SslContext> leaves = Caffeine.newBuilder()
            .maximumSize(LEAVES_KEPT)
            .expireAfterWrite(Duration.ofDays(1))
            .build();

    private @Nullable SslContext client;

    /** The file, if one is named, has PEM certificates to trust besides the system's. */
    public TlsContexts(String extraCaFile) throws IOException {
        extraRoots = extraCaFile.isEmpty() ? List.of() : read(Path.of(extraCaFile));
    }

    SslContext towardsGuest(CertificateAuthority authority, String host) throws IOException, GeneralSecurityException {
        LeafKey key = new LeafKey(authority, host);
        SslContext context = leaves.getIfPresent(key);
        if (context == null) {
            Authorities.Leaf leaf = Authorities.issue(authority, host);
            context = SslContextBuilder.forServer(leaf.key(), leaf.certificate())
                    .sslProvider(SslProvider.JDK)
                    // The store never leaves memory, and PKCS #12 would stretch its password for each leaf.
                    .keyStoreType("JKS")
                    .sessionCacheSize(SESSIONS_PER_LEAF)
                    .applicationProtocolConfig(HTTP_1)
                    .build();
            leaves.put(key, context);
        }
        return context;
    }

    synchronized SslContext towardsServers() throws IOException, GeneralSecurityException {
        if (client == null) {
            List<X509Certificate> roots = new ArrayList<>(systemRoots());
            roots.addAll(extraRoots);
            client = SslContextBuilder.forClient()
                    .sslProvider(SslProvider.JDK)
                    .trustManager(roots)
                    .endpointIdentificationAlgorithm("HTTPS")
                    .sessionCacheSize(SERVER_SESSIONS)
                    .applicationProtocolConfig(HTTP_1)
                    .build();
        }
        return client;
    }

    private static List<X509Certificate> systemRoots() throws IOException, GeneralSecurityException {
        for (Path bundle : SYSTEM_BUNDLES) {
            if (Files.isReadable(bundle)) {
                return read(bundle);
            }
        }
        TrustManagerFactory jdk = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
        jdk.init((KeyStore) null);
        return List.of(((X509TrustManager) jdk.getTrustManagers()[0]).getAcceptedIssuers());
    }

    private static List<X509Certificate> read(Path file) throws IOException {
        try (InputStream pem = Files.newInputStream(file)) {
            List<X509Certificate> certificates =
                    CertificateFactory.getInstance("X.509").generateCertificates(pem).stream()
                            .map(X509Certificate.class::cast)
                            .toList();
            if (certificates.isEmpty()) {
                throw new CertificateException("it has none");
            }
            return certificates;
        } catch (IOException | CertificateException cause) {
            throw new IOException("cannot read PEM certificates from " + file + ": " + cause, cause);
        }
    }
}
