package dev.ramet.activities.template.image;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpHandler;
import com.sun.net.httpserver.HttpServer;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.codec.digest.DigestUtils;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** The flow of the large registries: a token from one server, and blobs from another. */
class RegistryTest {
    private static final String LAYER = "a layer";
    private static final String CONFIG = "{\"config\": {\"Env\": [\"A=b=c\"], \"User\": \"app\"}}";
    private static final String MANIFEST = "{\"config\": {\"digest\": \"%s\"}, \"layers\": [{\"digest\": \"%s\"}]}"
            .formatted(digest(CONFIG), digest(LAYER));
    private static final String INDEX = """
            {"manifests": [{"digest": "none", "platform": {"os": "linux", "architecture": "arm64"}},
                {"digest": "%s", "platform": {"os": "linux", "architecture": "amd64"}}]}
            """.formatted(digest(MANIFEST));

    private final Map<String, String> content = new ConcurrentHashMap<>(
            Map.of("1", INDEX, digest(MANIFEST), MANIFEST, digest(CONFIG), CONFIG, digest(LAYER), LAYER));
    private final List<String> seenByStorage = new CopyOnWriteArrayList<>();
    private final HttpServer storage = serve(this::store);
    private final HttpServer registry = serve(this::answer);
    private final ImageName name = ImageName.parse(address(registry) + "/app:1");

    @AfterEach
    void stop() {
        storage.stop(0);
        registry.stop(0);
    }

    @Test
    void takesATokenAndKeepsItFromTheStorage() throws IOException {
        try (RegistryHttp http = trusting(registry, storage)) {
            Image image = Registry.read(http, name, "me:secret");
            ByteArrayOutputStream layer = new ByteArrayOutputStream();
            image.layers().getFirst().writeTo(layer);

            assertThat(image.env()).isEqualTo(Map.of("A", "b=c"));
            assertThat(layer.toString(UTF_8).trim()).isEqualTo(LAYER);
            assertThat(seenByStorage).containsExactly("null", "null");
            assertThatThrownBy(() -> Registry.read(http, name, "me:wrong"))
                    .hasMessageContaining("refuses the credential");
        }
    }

    @Test
    void refusesALayerThatIsNotItsDigest() throws IOException {
        content.put(digest(LAYER), "another");
        try (RegistryHttp http = trusting(registry, storage)) {
            Image image = Registry.read(http, name, "me:secret");

            assertThatThrownBy(() -> image.layers().getFirst().writeTo(OutputStream.nullOutputStream()))
                    .hasMessageContaining("does not have that digest");
        }
    }

    @Test
    void goesNowhereThatTheOperatorHasNotListed() {
        try (RegistryHttp partly = trusting(registry);
                RegistryHttp none = trusting()) {
            assertThatThrownBy(() -> Registry.read(partly, name, "me:secret")).hasMessageContaining("not HTTPS");
            assertThatThrownBy(() -> Registry.read(none, ImageName.parse(address(storage) + "/app"), null))
                    .hasMessageContaining("no public address");
            assertThat(seenByStorage).isEmpty();
        }
    }

    @Test
    void namesHaveDockersDefaults() {
        assertThat(Stream.of("python", "index.docker.io/team/app:1", "localhost/a/b:1@" + digest(""))
                        .map(text -> ImageName.parse(text).toString()))
                .containsExactly(
                        "docker.io/library/python:latest", "docker.io/team/app:1", "localhost/a/b@" + digest(""));
        assertThat(Stream.of("", "Python", "one.test/../a", "a?b", "me@one.test/a"))
                .allSatisfy(text ->
                        assertThatThrownBy(() -> ImageName.parse(text)).isInstanceOf(IllegalArgumentException.class));
    }

    private void answer(HttpExchange exchange) throws IOException {
        String path = exchange.getRequestURI().getPath();
        String authorization = exchange.getRequestHeaders().getFirst("Authorization");
        if (path.equals("/token")) {
            boolean isRight = "Basic bWU6c2VjcmV0".equals(authorization)
                    && exchange.getRequestURI().getQuery().equals("scope=repository:app:pull&service=test");
            reply(exchange, isRight ? 200 : 401, "{\"token\": \"granted\"}");
        } else if (!"Bearer granted".equals(authorization)) {
            exchange.getResponseHeaders()
                    .set(
                            "WWW-Authenticate",
                            "Bearer realm=\"http://%s/token\",service=\"test\"".formatted(address(registry)));
            reply(exchange, 401, "no");
        } else if (path.contains("/blobs/")) {
            exchange.getResponseHeaders().set("Location", "http://" + address(storage) + path);
            reply(exchange, 307, "elsewhere");
        } else {
            reply(exchange, 200, content.get(path.substring(path.lastIndexOf('/') + 1)));
        }
    }

    private void store(HttpExchange exchange) throws IOException {
        seenByStorage.add(String.valueOf(exchange.getRequestHeaders().getFirst("Authorization")));
        reply(exchange, 200, content.get(exchange.getRequestURI().getPath().replaceAll(".*/", "")));
    }

    private static void reply(HttpExchange exchange, int status, String body) throws IOException {
        try (exchange) {
            exchange.sendResponseHeaders(status, 0);
            exchange.getResponseBody().write(body.getBytes(UTF_8));
        }
    }

    private static HttpServer serve(HttpHandler handler) {
        try {
            HttpServer server =
                    HttpServer.create(new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0), 0, "/", handler);
            server.start();
            return server;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static RegistryHttp trusting(HttpServer... servers) {
        return new RegistryHttp(
                Stream.of(servers).map(server -> "http://" + address(server)).collect(Collectors.joining(",")));
    }

    private static String address(HttpServer server) {
        return "127.0.0.1:" + server.getAddress().getPort();
    }

    private static String digest(String text) {
        return "sha256:" + DigestUtils.sha256Hex(text);
    }
}
