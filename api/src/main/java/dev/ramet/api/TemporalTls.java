package dev.ramet.api;

import static java.util.Objects.requireNonNull;

import io.grpc.netty.shaded.io.grpc.netty.GrpcSslContexts;
import io.grpc.netty.shaded.io.netty.buffer.ByteBufAllocator;
import io.grpc.netty.shaded.io.netty.handler.ssl.ApplicationProtocolNegotiator;
import io.grpc.netty.shaded.io.netty.handler.ssl.SslContext;
import io.grpc.netty.shaded.io.netty.handler.ssl.SslContextBuilder;
import io.grpc.netty.shaded.io.netty.handler.ssl.SslProvider;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Function;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLSessionContext;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.boot.ssl.pem.PemContent;

/** TLS towards Temporal. It reads its files for each connection, so that renewed certificates need no restart. */
@SuppressWarnings("deprecation") // gRPC still asks for the ApplicationProtocolNegotiator.
final class TemporalTls extends SslContext {
    private static final Logger LOG = LoggerFactory.getLogger(TemporalTls.class);

    private final @Nullable Path caFile;
    private final @Nullable Path certFile;
    private final @Nullable Path keyFile;
    private volatile SslContext latest;

    /** Without a CA, Java's own are trusted. */
    TemporalTls(@Nullable Path caFile, @Nullable Path certFile, @Nullable Path keyFile) {
        this.caFile = caFile;
        this.certFile = certFile;
        this.keyFile = keyFile;
        latest = load(caFile, certFile, keyFile);
    }

    @Override
    public SSLEngine newEngine(ByteBufAllocator allocator) {
        return reload().newEngine(allocator);
    }

    @Override
    public SSLEngine newEngine(ByteBufAllocator allocator, String host, int port) {
        return reload().newEngine(allocator, host, port);
    }

    @Override
    public boolean isClient() {
        return true;
    }

    @Override
    public List<String> cipherSuites() {
        return latest.cipherSuites();
    }

    @Override
    public ApplicationProtocolNegotiator applicationProtocolNegotiator() {
        return latest.applicationProtocolNegotiator();
    }

    @Override
    public SSLSessionContext sessionContext() {
        return latest.sessionContext();
    }

    private SslContext reload() {
        try {
            latest = load(caFile, certFile, keyFile);
        } catch (IllegalArgumentException e) {
            LOG.warn("Keeping the last certificates for Temporal: {}", e.getMessage());
        }
        return latest;
    }

    private static SslContext load(@Nullable Path caFile, @Nullable Path certFile, @Nullable Path keyFile) {
        SslContextBuilder builder = GrpcSslContexts.configure(SslContextBuilder.forClient(), SslProvider.JDK);
        if (caFile != null) {
            builder.trustManager(read("ca", caFile, PemContent::getCertificates));
        }
        if (certFile != null && keyFile != null) {
            builder.keyManager(
                    read("key", keyFile, pem -> requireNonNull(pem.getPrivateKey())),
                    read("cert", certFile, PemContent::getCertificates));
        }
        try {
            return builder.build();
        } catch (SSLException e) {
            throw new IllegalArgumentException("The certificates for Temporal cannot be used: " + e, e);
        }
    }

    private static <T> T read(String option, Path file, Function<PemContent, T> parse) {
        try {
            return parse.apply(PemContent.load(file));
        } catch (IOException | IllegalStateException e) {
            throw new IllegalArgumentException(
                    "--ramet.temporal-%s-file: %s is no usable PEM file (%s)".formatted(option, file, e), e);
        }
    }
}
