package dev.ramet.hostd.gateway;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.ramet.proto.egress.Authorities;
import dev.ramet.proto.host.CertificateAuthority;
import io.netty.handler.ssl.JdkSslContext;
import io.netty.handler.ssl.SslContextBuilder;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.Socket;
import java.security.GeneralSecurityException;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;

/** Speaks TLS over a test's connection. The handshake happens on first use. */
final class Tls {
    private Tls() {}

    static Wire client(Wire plain, CertificateAuthority trusted, String name) throws IOException {
        SslContextBuilder builder = SslContextBuilder.forClient()
                .trustManager(
                        new ByteArrayInputStream(trusted.getCertificatePem().getBytes(US_ASCII)));
        SSLSocket socket = wrap(builder, plain.socket(), name);
        SSLParameters parameters = socket.getSSLParameters();
        parameters.setEndpointIdentificationAlgorithm("HTTPS");
        socket.setSSLParameters(parameters);
        return Wire.on(socket);
    }

    static Wire server(Wire plain, CertificateAuthority signer, String name)
            throws IOException, GeneralSecurityException {
        Authorities.Leaf leaf = Authorities.issue(signer, name);
        SSLSocket socket = wrap(SslContextBuilder.forServer(leaf.key(), leaf.certificate()), plain.socket(), name);
        socket.setUseClientMode(false);
        return Wire.on(socket);
    }

    private static SSLSocket wrap(SslContextBuilder builder, Socket plain, String name) throws IOException {
        JdkSslContext context = (JdkSslContext) builder.keyStoreType("JKS").build();
        return (SSLSocket) context.context().getSocketFactory().createSocket(plain, name, 443, true);
    }
}
