package dev.ramet.hostd.gateway.proxy;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.net.HostAndPort;
import dev.ramet.hostd.gateway.transport.Connections;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.Base64;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The operator's HTTP proxy. Its failures are told to guests, so they say neither where it is nor what it said. */
public final class UpstreamProxy {
    private static final int DEFAULT_PORT = 80;
    private static final int MAX_HEAD_BYTES = 16 * 1024;
    private static final Duration TIMEOUT = Duration.ofSeconds(30);
    private static final Pattern STATUS_LINE = Pattern.compile("HTTP/1\\.[01] ([0-9]{3})\\b");

    private final String host;
    private final int port;
    private final Optional<String> credentials;

    private UpstreamProxy(URI url) {
        host = url.getHost();
        port = url.getPort() < 0 ? DEFAULT_PORT : url.getPort();
        credentials = Optional.ofNullable(url.getUserInfo())
                .map(user ->
                        Base64.getEncoder().encodeToString((user.contains(":") ? user : user + ":").getBytes(UTF_8)));
    }

    /**
     * Reads the operator's setting.
     *
     * @param setting "http://[user:password@]host:port", or empty for none
     * @throws IllegalArgumentException with a message for the operator
     */
    public static Optional<UpstreamProxy> parse(String setting) {
        if (setting.isEmpty()) {
            return Optional.empty();
        }
        try {
            URI url = new URI(setting);
            if ("http".equals(url.getScheme()) && url.getHost() != null && url.getPort() <= 0xffff) {
                return Optional.of(new UpstreamProxy(url));
            }
        } catch (URISyntaxException _) {
            // Its message would show the password.
        }
        throw new IllegalArgumentException(
                "the upstream proxy must read http://[user:password@]host:port, with the password percent-encoded");
    }

    /** In base64, as Basic authentication has them. */
    Optional<String> credentials() {
        return credentials;
    }

    SocketChannel connect() throws IOException {
        try {
            return Connections.connect(new InetSocketAddress(host, port));
        } catch (IOException cause) {
            throw new IOException("the upstream proxy does not answer", cause);
        }
    }

    SocketChannel tunnel(HostAndPort target) throws IOException {
        SocketChannel socket = connect();
        try {
            String request = "CONNECT " + target + " HTTP/1.1\r\nHost: " + target + "\r\n"
                    + credentials
                            .map(basic -> "Proxy-Authorization: Basic " + basic + "\r\n")
                            .orElse("") + "\r\n";
            socket.socket().setSoTimeout((int) TIMEOUT.toMillis());
            socket.socket().getOutputStream().write(request.getBytes(ISO_8859_1));
            Matcher status = STATUS_LINE.matcher(readHead(socket.socket().getInputStream()));
            if (!status.lookingAt()) {
                throw new IOException("the upstream proxy does not speak HTTP");
            }
            if (!status.group(1).startsWith("2")) {
                throw new IOException("the upstream proxy answered " + status.group(1));
            }
            return socket;
        } catch (IOException failure) {
            socket.close();
            throw failure;
        }
    }

    /** Byte by byte, since what follows the head belongs to the tunnel. */
    private static String readHead(InputStream in) throws IOException {
        StringBuilder head = new StringBuilder();
        while (head.indexOf("\r\n\r\n", head.length() - 4) < 0) {
            int next = in.read();
            if (next < 0 || head.length() == MAX_HEAD_BYTES) {
                throw new IOException("the upstream proxy gave no whole answer");
            }
            head.append((char) next);
        }
        return head.toString();
    }
}
