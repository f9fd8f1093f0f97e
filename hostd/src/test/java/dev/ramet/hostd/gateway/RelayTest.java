package dev.ramet.hostd.gateway;

import static dev.ramet.hostd.gateway.Rig.allowing;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ramet.proto.host.ApiAccess;
import dev.ramet.proto.host.NetworkSettings;
import java.io.IOException;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The relay's own rules, and the forwarding of HTTP that it shares with the secrets proxy. */
class RelayTest {
    private static final String GET = "GET /v1/sandboxes/a HTTP/1.1";
    private static final String PUT = "PUT /v1/sandboxes/a/files HTTP/1.1";
    private static final String OK = "HTTP/1.1 200 OK";

    @RegisterExtension
    final Rig rig = new Rig();

    private Wire guest;

    @BeforeEach
    void start() throws IOException {
        rig.start(allowing());
        rig.gateway.update(withToken("own-token"));
        guest = rig.connect(rig.listeners.relay());
    }

    @Test
    void callsAsTheSandboxWithItsLatestToken() throws IOException {
        guest.sendHead(
                "GET //v1/x/../sandboxes/./a?path=/../b%20c HTTP/1.1",
                "Authorization: Bearer stolen", "authorization: stolen", "Cookie: stolen", "X-Forwarded-For: stolen");
        Wire api = rig.accept();
        assertThat(api.readHead())
                .startsWith("GET /v1/sandboxes/a?path=/../b%20c HTTP/1.1")
                .contains("authorization: Bearer own-token")
                .doesNotContain("stolen");
        api.sendHead(OK, "Content-Length: 0");
        guest.readHead();

        rig.gateway.update(withToken("next-token"));
        guest.sendHead(GET);
        assertThat(api.readHead()).contains("Bearer next-token");

        rig.gateway.update(allowing().build());
        assertThat(guest.readToEnd()).isEmpty();
        assertThat(rig.connect(rig.listeners.relay()).sendHead(GET).readToEnd())
                .contains("403", "application/problem+json", "\"code\":\"unauthorized\"", "api_access");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "/metrics",
                "/v1/sandboxesx",
                "/v1/sandboxes/../admin",
                "/v1/sandboxes/%2e%2e/admin",
                "/v1/sandboxes/..;/admin",
                "/v1/sandboxes/..\\admin"
            })
    void relaysNoOtherPath(String path) throws IOException {
        assertThat(guest.sendHead("GET " + path + " HTTP/1.1").readToEnd()).contains("403", "only plain paths");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                PUT + "\r\nContent-Length: 4\r\nTransfer-Encoding: chunked",
                PUT + "\r\nContent-Length: 4\r\nContent-Length: 5",
                PUT + "\r\nContent-Length: +4",
                PUT + "\r\nTransfer-Encoding: gzip, chunked",
                PUT + "\r\nTransfer-Encoding: identity",
                PUT + "\r\nTransfer-Encoding : chunked",
                PUT + "\r\nA: b\nContent-Length: 4",
                PUT + "\r\nHost: a\r\nHost: b",
                "PUT /v1/sandboxes HTTP/1.0\r\nTransfer-Encoding: chunked",
                "GET http://two.test/v1/sandboxes HTTP/1.1",
                "PRI * HTTP/2.0"
            })
    void refusesWhatCouldBeReadInTwoWays(String head) throws IOException {
        assertThat(guest.sendHead(head).readToEnd()).startsWith("HTTP/1.1 400");
    }

    @Test
    void refusesTraceAndLargeHeaders() throws IOException {
        assertThat(guest.sendHead("TRACE /v1/sandboxes HTTP/1.1").readToEnd()).startsWith("HTTP/1.1 405");
        assertThat(rig.connect(rig.listeners.relay())
                        .sendHead(GET, "A: " + "a".repeat(70_000))
                        .readToEnd())
                .startsWith("HTTP/1.1 431");
    }

    @ParameterizedTest
    @ValueSource(strings = {"\r\nB: b", ",hop"})
    void boundsTheHeadersAndTheNamesInConnection(String repeated) throws IOException {
        String headers = "Connection: a" + repeated.repeat(256);
        exchange(GET).sendHead(OK, headers);
        assertThat(guest.readToEnd()).startsWith("HTTP/1.1 502");
        Wire another = rig.connect(rig.listeners.relay()).sendHead(GET, headers);
        assertThat(another.readToEnd()).startsWith("HTTP/1.1 431");
    }

    @Test
    void passesOnNoBrokenChunk() throws IOException {
        Wire api = exchange(PUT, "Transfer-Encoding: chunked");
        guest.send("zz\r\n" + GET + "\r\n\r\n");
        assertThat(guest.readToEnd()).startsWith("HTTP/1.1 400");
        assertThat(api.readToEnd()).isEmpty();
    }

    @Test
    void keepsTheFramingThatAConnectionHeaderNames() throws IOException {
        guest.sendHead(
                PUT, "Connection: content-length, x-hop, upgrade", "X-Hop: 1", "Upgrade: h2c", "Content-Length: 1");
        assertThat(rig.accept().readHead())
                .containsIgnoringCase("Content-Length: 1")
                .doesNotContain("X-Hop", "h2c");
    }

    @Test
    void streamsBothWaysAfterAContinue() throws IOException {
        Wire api = exchange(PUT, "Expect: 100-continue", "Transfer-Encoding: chunked");
        api.sendHead("HTTP/1.1 100 Continue");
        assertThat(guest.readHead()).startsWith("HTTP/1.1 100");
        guest.sendChunk("up");
        assertThat(api.readChunk()).isEqualTo("up");
        guest.sendChunk("");
        assertThat(api.readChunk()).isEmpty();

        api.sendHead(OK, "Connection: close").send("data: 1\n\n");
        assertThat(guest.readHead()).contains("chunked", "connection: close");
        assertThat(guest.readChunk()).isEqualTo("data: 1\n\n");
        api.close();
        assertThat(guest.readToEnd()).isEqualTo("0\r\n\r\n");
    }

    @Test
    void answersPipelinedRequestsInTurn() throws IOException {
        Wire api = exchange("HEAD /v1/sandboxes HTTP/1.1\r\n\r\n" + GET);
        api.sendHead(OK, "Content-Length: 5");
        assertThat(api.readHead()).startsWith(GET);
        api.sendHead(OK, "Content-Length: 2").send("hi");

        assertThat(guest.readHead()).containsIgnoringCase("Content-Length: 5");
        assertThat(guest.readHead()).startsWith(OK);
        assertThat(guest.read(2)).isEqualTo("hi");
    }

    @Test
    void deliversAnEarlyAnswerToAnUpload() throws IOException {
        Wire api = exchange(PUT, "Content-Length: 100000000");
        api.sendHead("HTTP/1.1 413 Too Large", "Content-Length: 2").send("no").close();
        guest.send(".".repeat(1 << 20));
        assertThat(guest.readToEnd()).startsWith("HTTP/1.1 413").endsWith("no");
    }

    @Test
    void aGuestThatLeavesEndsItsRequest() throws IOException {
        Wire api = exchange(GET);
        guest.close();
        assertThat(api.readToEnd()).isEmpty();
    }

    @Test
    void neitherSideOutrunsTheOther() throws Exception {
        Wire api = exchange(PUT, "Content-Length: " + Flood.BYTES);
        Flood.check(guest, api);
        api.sendHead(OK, "Content-Length: " + Flood.BYTES);
        guest.readHead();
        Flood.check(api, guest);
    }

    private Wire exchange(String... head) throws IOException {
        guest.sendHead(head);
        Wire api = rig.accept();
        api.readHead();
        return api;
    }

    private NetworkSettings withToken(String token) {
        return allowing()
                .setApiAccess(ApiAccess.newBuilder()
                        .setUrl("http://127.0.0.1:" + rig.server.getLocalPort())
                        .setToken(token))
                .build();
    }
}
