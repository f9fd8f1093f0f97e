package dev.ramet.api;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.protobuf.ByteString;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Calls the server with one credential, or with none. Headers are given as names and values in turn. */
public record Client(int port, String credential) {
    private static final HttpClient HTTP = HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .proxy(HttpClient.Builder.NO_PROXY)
            .build();

    public Reply get(String path) {
        return send("GET", path, new byte[0]);
    }

    public Reply delete(String path, String... headers) {
        return send("DELETE", path, new byte[0], headers);
    }

    public Reply post(String path, String json, String... headers) {
        return send(
                "POST",
                path,
                json.getBytes(UTF_8),
                Stream.concat(Stream.of("Content-Type", "application/json"), Stream.of(headers))
                        .toArray(String[]::new));
    }

    public Reply patch(String path, String json, String... headers) {
        return send("PATCH", path, json.getBytes(UTF_8), headers);
    }

    /** Returns the new snapshot's id. */
    public String snapshot(String sandbox) {
        return post("/v1/sandboxes/" + sandbox + "/snapshots", "")
                .expect(201)
                .path("snapshot_id")
                .asText();
    }

    /** Posts to one of a sandbox's routes. */
    public Reply act(String sandbox, String route, String json, String... headers) {
        return post("/v1/sandboxes/" + sandbox + "/" + route, json, headers);
    }

    /** Starts an operation that will not finish at once, and returns its id. */
    public String begin(String path, String json) {
        return post(path + "?wait=0", json).expect(202).path("operation_id").asText();
    }

    public JsonNode outcomeOf(String operationId) {
        return get("/v1/operations/" + operationId + "?wait=90").expect(200);
    }

    public void write(String sandbox, String path, String text) {
        send("PUT", "/v1/sandboxes/" + sandbox + "/files?path=" + path, text.getBytes(UTF_8))
                .expect(204);
    }

    public String read(String sandbox, String path) {
        return get("/v1/sandboxes/" + sandbox + "/files?path=" + path).body().toStringUtf8();
    }

    public String stateOf(String sandbox) {
        return sandbox(sandbox).path("state").asText();
    }

    /** Returns the new sandbox's id. */
    public String create(String json) {
        return post("/v1/sandboxes", json).expect(201).path("sandbox_id").asText();
    }

    public JsonNode sandbox(String idOrName) {
        return get("/v1/sandboxes/" + idOrName).expect(200);
    }

    public List<String> listIds(String query) {
        return get("/v1/sandboxes?" + query).expect(200).findValuesAsText("sandbox_id");
    }

    public Reply send(String method, String path, byte[] body, String... headers) {
        HttpRequest.Builder request = HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + path))
                .method(method, HttpRequest.BodyPublishers.ofByteArray(body));
        if (credential != null) {
            request.header("Authorization", "Bearer " + credential);
        }
        for (int index = 0; index < headers.length; index += 2) {
            request.setHeader(headers[index], headers[index + 1]);
        }
        try {
            HttpResponse<byte[]> response = HTTP.send(request.build(), HttpResponse.BodyHandlers.ofByteArray());
            Map<String, String> received = new HashMap<>();
            response.headers()
                    .map()
                    .forEach((name, values) -> received.put(name.toLowerCase(Locale.ROOT), values.getFirst()));
            return new Reply(response.statusCode(), received, ByteString.copyFrom(response.body()));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    /** Sends what no HTTP client would, and then closes the sending side. */
    public Reply raw(String requestLine, String restAfterHeaders) throws IOException {
        try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
            socket.getOutputStream()
                    .write("%s\r\nHost: localhost\r\nConnection: close\r\nAuthorization: Bearer %s\r\n%s"
                            .formatted(requestLine, credential, restAfterHeaders)
                            .getBytes(UTF_8));
            socket.shutdownOutput();
            String[] parts = new String(socket.getInputStream().readAllBytes(), UTF_8).split("\r\n\r\n", 2);
            Map<String, String> headers = parts[0].lines()
                    .skip(1)
                    .map(line -> line.split(": ", 2))
                    .collect(Collectors.toMap(
                            pair -> pair[0].toLowerCase(Locale.ROOT), pair -> pair[1], (first, _) -> first));
            String body = headers.containsKey("transfer-encoding")
                    ? parts[1].lines().skip(1).findFirst().orElseThrow()
                    : parts[1];
            return new Reply(Integer.parseInt(parts[0].substring(9, 12)), headers, ByteString.copyFromUtf8(body));
        }
    }
}
