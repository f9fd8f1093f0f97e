package dev.ramet.api.edge;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.nimbusds.jose.JOSEException;
import com.nimbusds.jose.JWSAlgorithm;
import com.nimbusds.jose.JWSHeader;
import com.nimbusds.jose.crypto.RSASSASigner;
import com.nimbusds.jose.jwk.RSAKey;
import com.nimbusds.jose.jwk.gen.RSAKeyGenerator;
import com.nimbusds.jwt.JWTClaimsSet;
import com.nimbusds.jwt.PlainJWT;
import com.nimbusds.jwt.SignedJWT;
import com.sun.net.httpserver.HttpServer;
import dev.ramet.activities.ProblemException;
import dev.ramet.api.Client;
import dev.ramet.api.Reply;
import dev.ramet.api.Stack;
import dev.ramet.api.TemporalServer;
import dev.ramet.api.access.EdgeAssertions;
import dev.ramet.workflows.ProblemCode;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Date;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** api's port for the edge, with a stand-in for the page on which Cloudflare Access publishes its keys. */
class EdgeTest {
    private static final String AUDIENCE = "4714c135";
    private static HttpServer team;
    private static String issuer;
    private static RSAKey key;
    private static Stack stack;
    private static Client edge;

    @BeforeAll
    static void start() throws Exception {
        key = newKey();
        team = HttpServer.create(new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0), 0);
        byte[] keys = "{\"keys\": [%s], \"public_certs\": []}"
                .formatted(key.toPublicJWK())
                .getBytes(UTF_8);
        team.createContext("/cdn-cgi/access/certs", exchange -> {
            try (exchange) {
                exchange.sendResponseHeaders(200, keys.length);
                exchange.getResponseBody().write(keys);
            }
        });
        team.start();
        issuer = "http://127.0.0.1:" + team.getAddress().getPort();
        edge = new Client(TemporalServer.freePort(), Stack.API_KEY);
        stack = new Stack(
                        "--ramet.edge-port=" + edge.port(),
                        "--ramet.edge-issuer=" + issuer,
                        "--ramet.edge-audience=" + AUDIENCE)
                .startAll();
    }

    @AfterAll
    static void stop() throws IOException {
        team.stop(0);
        stack.close();
    }

    @Test
    void anAssertionAndAKeyAreBothNeeded() throws Exception {
        String assertion = signed(key, claims());
        String id = edge.post("/v1/sandboxes", "{}", EdgeAssertions.HEADER, assertion)
                .expect(201)
                .path("sandbox_id")
                .asText();

        assertThat(stack.client.stateOf(id)).isEqualTo("running");
        assertThat(detail(get(new Client(edge.port(), null), "/v1/sandboxes", assertion)))
                .contains("API key is missing");
        assertThat(detail(get(new Client(edge.port(), assertion), "/v1/sandboxes", assertion)))
                .contains("API key");
    }

    @Test
    void noPathOfTheEdgesPortIsOpenWithoutOne() {
        for (String path : List.of("/", "/v1/sandboxes", "/v1/openapi.json", "/healthz", "/metrics", "/console/")) {
            Reply reply = edge.get(path);

            assertThat(detail(reply)).contains(EdgeAssertions.HEADER + " is missing");
            assertThat(reply.expect(401).path("request_id").asText())
                    .isEqualTo(reply.headers().get("x-request-id"));
        }
    }

    @Test
    void anUpgradeNeedsOneToo() throws IOException {
        Reply reply = edge.raw(
                "GET /v1/sandboxes/any/processes/any/terminal HTTP/1.1",
                String.join(
                        "\r\n",
                        "Upgrade: websocket",
                        "Connection: Upgrade",
                        "Sec-WebSocket-Version: 13",
                        "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==",
                        "\r\n"));

        assertThat(detail(reply)).contains(EdgeAssertions.HEADER);
    }

    @Test
    void probesScrapesAndGuestsNeedNoneOnTheFirstPort() {
        for (String path : List.of("/healthz", "/readyz", "/metrics", "/v1/sandboxes")) {
            assertThat(stack.client.get(path).status()).isEqualTo(200);
        }
    }

    @Test
    void metricsStayInside() throws Exception {
        String assertion = signed(key, claims());

        for (String path : List.of("/metrics", "/metrics/", "//metrics", "/metrics;a", "/%6detrics", "/metrics?a")) {
            assertThat(get(edge, path, assertion).status()).as(path).isEqualTo(404);
        }
    }

    @Test
    void theEdgesPortHasTheSameLimits() throws Exception {
        // Tomcat's own limit is 8 KiB, and an assertion comes twice: as a header and as a cookie.
        String large = signed(key, claims().claim("custom", "g".repeat(15_000)));

        assertThat(get(edge, "/v1/sandboxes", large).status()).isEqualTo(200);
    }

    @Test
    void everyClaimAndTheSignatureAreChecked() throws Exception {
        Instant now = Instant.now();

        assertRefused(signed(key, claims().issuer(issuer + "0")), "another issuer");
        assertRefused(signed(key, claims().audience("another-application")), "aud");
        assertRefused(signed(key, claims().expirationTime(Date.from(now.minusSeconds(60)))), "Expired");
        assertRefused(signed(key, claims().expirationTime(null)), "exp");
        assertRefused(signed(key, claims().expirationTime(null).serializeNullClaims(true)), "exp");
        assertRefused(signed(key, claims().notBeforeTime(Date.from(now.plusSeconds(600)))), "before use");
        assertRefused(signed(newKey(), claims()), "Invalid signature");
        assertRefused(new PlainJWT(claims().build()).serialize(), "not a signed JWT");
        assertRefused("bnVsbA.e30.AA", "not a signed JWT");
    }

    @Test
    void withoutTheEdgesKeysNothingPasses() throws Exception {
        String silent = issuer + "/no-such-team";
        String assertion = signed(key, claims().issuer(silent));

        assertThatThrownBy(() -> new EdgeAssertions(silent, AUDIENCE, InstantSource.system()).require(assertion))
                .isInstanceOfSatisfying(
                        ProblemException.class,
                        problem -> assertThat(problem.code()).isEqualTo(ProblemCode.UNAVAILABLE));
    }

    @Test
    void halfAConfigurationIsRefused() {
        assertThatThrownBy(() -> new EdgePort(7267, "", "")).hasMessageContaining("need each other");
        assertThatThrownBy(() -> new EdgePort(0, issuer, AUDIENCE)).hasMessageContaining("need each other");
        assertThatThrownBy(() -> new EdgePort(7267, issuer, "")).hasMessageContaining("need each other");
        assertThatThrownBy(() -> new EdgePort(7267, "ftp://127.0.0.1", AUDIENCE))
                .hasMessageContaining("https");
    }

    private static void assertRefused(String assertion, String cause) {
        assertThat(detail(get(edge, "/v1/sandboxes", assertion))).contains("edge's assertion", cause);
    }

    private static String detail(Reply refusal) {
        return refusal.expect(401).path("detail").asText();
    }

    private static Reply get(Client client, String path, String assertion) {
        return client.send("GET", path, new byte[0], EdgeAssertions.HEADER, assertion);
    }

    /** As for a service token. */
    private static JWTClaimsSet.Builder claims() {
        return new JWTClaimsSet.Builder()
                .issuer(issuer)
                .audience(List.of(AUDIENCE))
                .subject("")
                .expirationTime(Date.from(Instant.now().plusSeconds(600)));
    }

    private static RSAKey newKey() throws JOSEException {
        return new RSAKeyGenerator(2048).keyID("current").generate();
    }

    private static String signed(RSAKey signer, JWTClaimsSet.Builder claims) throws JOSEException {
        SignedJWT token = new SignedJWT(
                new JWSHeader.Builder(JWSAlgorithm.RS256)
                        .keyID(signer.getKeyID())
                        .build(),
                claims.build());
        token.sign(new RSASSASigner(signer));
        return token.serialize();
    }
}
