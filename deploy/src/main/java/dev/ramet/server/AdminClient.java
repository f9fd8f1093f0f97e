package dev.ramet.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ramet.server.supervision.SmallFiles;
import java.io.IOException;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Calls the routes under /v1/admin with the operator's key. */
record AdminClient(String url, String operatorKey) {
    private static final Duration TIMEOUT = Duration.ofMinutes(1);

    static AdminClient of(Home home) throws IOException {
        Ports ports = home.publishedPorts()
                .orElseThrow(() -> new LaunchException(
                        "Ramet is not running in %s: run 'ramet-server up'".formatted(home.directory())));
        String key = SmallFiles.read(home.operatorKeyFile())
                .orElseThrow(() -> new LaunchException(
                        home.operatorKeyFile() + " is missing: run 'ramet-server down', then 'up'"));
        return new AdminClient(ports.url(), key);
    }

    /** Keeps the operator's text to one segment of a path, or one value of a query. */
    static String escape(String text) {
        return URLEncoder.encode(text, UTF_8).replace("+", "%20").replace(".", "%2E");
    }

    /** Hands over each page's items as they come. */
    void list(String path, Map<String, String> filters, String field, Consumer<JsonNode> each)
            throws InterruptedException {
        Map<String, String> query = new TreeMap<>(filters);
        query.put("limit", "1000");
        while (true) {
            JsonNode page = get(path, query);
            page.path(field).forEach(each);
            if (!page.path("next_cursor").isString()) {
                return;
            }
            query.put("cursor", page.path("next_cursor").asString());
        }
    }

    JsonNode get(String path, Map<String, String> query) throws InterruptedException {
        String pairs = query.entrySet().stream()
                .map(pair -> pair.getKey() + "=" + escape(pair.getValue()))
                .collect(Collectors.joining("&"));
        return send("GET", pairs.isEmpty() ? path : path + "?" + pairs, "");
    }

    JsonNode send(String method, String path, String json) throws InterruptedException {
        HttpRequest request = HttpRequest.newBuilder(URI.create(url + "/v1/admin/" + path))
                .method(method, HttpRequest.BodyPublishers.ofString(json))
                .header("Authorization", "Bearer " + operatorKey)
                .header("Content-Type", "application/json")
                .timeout(TIMEOUT)
                .build();
        try (HttpClient http = HttpClient.newBuilder()
                .version(HttpClient.Version.HTTP_1_1)
                .proxy(HttpClient.Builder.NO_PROXY)
                .build()) {
            HttpResponse<String> response = http.send(request, HttpResponse.BodyHandlers.ofString());
            JsonNode answer = JsonMapper.shared().readTree(response.body());
            if (response.statusCode() >= 300) {
                throw new LaunchException(answer.path("detail").asString("api answered " + response.statusCode()));
            }
            return answer;
        } catch (IOException | JacksonException e) {
            throw new LaunchException("api gave no answer at %s (%s): 'ramet-server up' starts it"
                    .formatted(url, e.getClass().getSimpleName()));
        }
    }
}
