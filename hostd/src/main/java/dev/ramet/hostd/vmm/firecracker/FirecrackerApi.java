package dev.ramet.hostd.vmm.firecracker;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Ascii;
import dev.ramet.hostd.vmm.Sockets;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Firecracker's HTTP API, one request to a connection. The JDK's client cannot use a Unix socket. */
record FirecrackerApi(Path socket) {
    /** A snapshot takes as long as its pages do. */
    private static final Duration LIMIT = Duration.ofMinutes(10);

    private static final String LENGTH_HEADER = "content-length:";
    private static final int MAX_HEADERS = 32;
    private static final int MAX_BODY_BYTES = 16 * 1024;

    /** Firecracker understood the request and refused it. */
    static final class Refusal extends IOException {
        Refusal(String message) {
            super(message);
        }
    }

    JsonNode get(String path) throws IOException {
        return request("GET", path, "");
    }

    void put(String path, Map<String, ?> body) throws IOException {
        request("PUT", path, JsonMapper.shared().writeValueAsString(body));
    }

    void setState(String state) throws IOException {
        request("PATCH", "/vm", JsonMapper.shared().writeValueAsString(Map.of("state", state)));
    }

    private JsonNode request(String method, String path, String body) throws IOException {
        String action = method + " " + path;
        String request =
                "%s HTTP/1.1\r\nContent-Length: %d\r\n\r\n%s".formatted(action, body.getBytes(UTF_8).length, body);
        try (SocketChannel channel = Sockets.connect(socket)) {
            return Sockets.within(LIMIT, channel, () -> {
                Channels.newOutputStream(channel).write(request.getBytes(UTF_8));
                return readResponse(action, new BufferedInputStream(Channels.newInputStream(channel)));
            });
        } catch (JacksonException | NumberFormatException e) {
            throw new IOException("Firecracker garbled its answer to " + action, e);
        }
    }

    private static JsonNode readResponse(String action, InputStream input) throws IOException {
        boolean succeeded = Sockets.readLine(input).startsWith("HTTP/1.1 2");
        int length = 0;
        for (int count = 0; count < MAX_HEADERS; count++) {
            String header = Ascii.toLowerCase(Sockets.readLine(input));
            if (header.isEmpty()) {
                break;
            }
            if (header.startsWith(LENGTH_HEADER)) {
                length = Integer.parseInt(
                        header.substring(LENGTH_HEADER.length()).strip());
            }
        }
        JsonNode body = JsonMapper.shared().readTree(input.readNBytes(Math.clamp(length, 0, MAX_BODY_BYTES)));
        if (!succeeded) {
            throw new Refusal("Firecracker refused " + action + ": "
                    + body.path("fault_message").asString(""));
        }
        return body;
    }
}
