package dev.ramet.hostd.gateway;

import static dev.ramet.hostd.gateway.Rig.PLACEHOLDER;
import static dev.ramet.hostd.gateway.Rig.VALUE;
import static dev.ramet.hostd.gateway.Rig.allowing;
import static dev.ramet.hostd.gateway.Rig.secret;
import static dev.ramet.hostd.gateway.Rig.withSecret;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.Base64;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.xbill.DNS.Type;

class SecretsProxyTest {
    @RegisterExtension
    final Rig rig = new Rig();

    @BeforeEach
    void start() throws IOException {
        rig.start(
                withSecret().addSecrets(secret("placeholder-of-another-host", "value-of-another-host", "*.two.test")));
    }

    @Test
    void servesCurl() throws Exception {
        Process curl = new ProcessBuilder(
                        "curl",
                        "-q",
                        "-sS",
                        "--noproxy",
                        "*",
                        "--max-time",
                        "30",
                        "--cacert",
                        rig.file(Rig.SANDBOX_CA.getCertificatePem()).toString(),
                        "--connect-to",
                        "one.test:443:127.0.0.1:"
                                + rig.listeners.proxy().socket().getLocalPort(),
                        "--user",
                        "git:" + PLACEHOLDER,
                        "https://one.test/")
                .redirectErrorStream(true)
                .start();
        Wire server = rig.acceptTls("one.test");
        String sent = base64("git:" + VALUE);
        assertThat(server.readHead()).contains("Authorization: Basic " + sent + "\r\n");
        server.sendHead("HTTP/1.1 200 OK", "Content-Length: " + sent.length()).send(sent);

        assertThat(curl.getInputStream().readAllBytes()).asString(UTF_8).isEqualTo(base64("git:" + PLACEHOLDER));
        assertThat(curl.waitFor()).isZero();
    }

    @Test
    void fillsThisHostsPlaceholdersInHeadersOnly() throws Exception {
        rig.connectTls("one.test")
                .sendHead(
                        "POST /" + PLACEHOLDER + " HTTP/1.1",
                        "Host: ONE.test.",
                        "Authorization: Bearer " + PLACEHOLDER,
                        "Cookie: a=" + PLACEHOLDER + "; b=" + PLACEHOLDER + "; c=placeholder-of-another-host",
                        "Accept-Encoding: gzip",
                        "Range: bytes=0-3",
                        "X-Forwarded-Host: two.test",
                        "Content-Length: " + PLACEHOLDER.length())
                .send(PLACEHOLDER);
        Wire server = rig.acceptTls("one.test");

        assertThat(server.readHead())
                .startsWith("POST /" + PLACEHOLDER)
                .contains("Authorization: Bearer " + VALUE + "\r\n", "accept-encoding: identity")
                .contains("Cookie: a=" + VALUE + "; b=" + VALUE + "; c=placeholder-of-another-host")
                .doesNotContain("gzip", "Range", "two.test");
        assertThat(server.read(PLACEHOLDER.length())).isEqualTo(PLACEHOLDER);
    }

    @Test
    void turnsAnEchoBackIntoThePlaceholder() throws Exception {
        Wire guest = get("one.test");
        Wire server = rig.acceptTls("one.test");
        server.readHead();
        server.sendHead("HTTP/1.1 103 Early Hints", "Link: " + VALUE)
                .sendHead("HTTP/1.1 401 " + VALUE, "X-Echo: " + VALUE, VALUE + ": a", "Transfer-Encoding: chunked")
                .sendChunk("bad key " + VALUE.substring(0, 9));

        assertThat(guest.readHead()).contains("103", "Link: " + PLACEHOLDER);
        assertThat(guest.readHead())
                .contains("401 " + PLACEHOLDER, "X-Echo: " + PLACEHOLDER)
                .doesNotContain(VALUE);
        assertThat(guest.readChunk()).isEqualTo("bad key ");
        server.sendChunk(VALUE.substring(9))
                .send("0\r\nX-Trailer: " + VALUE + "\r\n\r\n")
                .close();
        assertThat(guest.readToEnd())
                .contains(PLACEHOLDER)
                .endsWith("\r\n0\r\n\r\n")
                .doesNotContain(VALUE);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\nConnection: content-encoding",
                "HTTP/1.1 200 OK\r\nTransfer-Encoding: gzip, chunked",
                "HTTP/1.1 200 OK\r\nContent-Length: " + VALUE,
                "HTTP/1.1 101 Switching\r\nConnection: upgrade\r\nUpgrade: websocket",
                VALUE
            })
    void refusesAResponseThatItCannotCheck(String head) throws Exception {
        Wire guest = get("one.test");
        Wire server = rig.acceptTls("one.test");
        server.readHead();
        server.send(head + "\r\n\r\n" + VALUE);
        assertThat(guest.readToEnd()).startsWith("HTTP/1.1 502").doesNotContainIgnoringCase(VALUE);
    }

    @Test
    void aBodyThatIsCutShortNeitherLooksWholeNorShowsPartOfAValue() throws Exception {
        Wire guest = get("one.test");
        try (Wire server = rig.acceptTls("one.test")) {
            server.readHead();
            server.sendHead("HTTP/1.1 200 OK", "Content-Length: 100").send("a=" + VALUE.substring(0, 20));
        }
        assertThat(guest.readToEnd()).contains("chunked").endsWith("2\r\na=\r\n");
    }

    @Test
    void refusesAnotherHostOnTheConnection() throws Exception {
        Wire guest = get("one.test");
        Wire server = rig.acceptTls("one.test");
        answerEmptily(server, guest);

        guest.sendHead("GET / HTTP/1.1", "Host: front.test", "X-Key: " + PLACEHOLDER);

        assertThat(guest.readToEnd()).startsWith("HTTP/1.1 421").contains("Host header to be one.test");
        assertThat(server.readToEnd()).isEmpty();
        assertThat(rig.denied()).containsExactly("https front.test host_mismatch");
    }

    @Test
    void boundsWhatPlaceholdersGrowTo() throws IOException {
        rig.gateway.update(allowing()
                .addSecrets(secret(PLACEHOLDER, "v".repeat(8192), "one.test"))
                .build());
        Wire guest =
                rig.connectTls("one.test").sendHead("GET / HTTP/1.1", "Host: one.test", "X: " + PLACEHOLDER.repeat(33));
        assertThat(guest.readToEnd()).startsWith("HTTP/1.1 431");
    }

    @ParameterizedTest
    @CsvSource({"true, other.test", "false, one.test"})
    void sendsNothingToAServerThatItCannotVerify(boolean trustedSigner, String name) throws Exception {
        Wire guest = get("one.test");
        Wire impostor = Tls.server(rig.accept(), trustedSigner ? Rig.PUBLIC_CA : Rig.SANDBOX_CA, name);
        assertThat(impostor.readToEnd()).isEmpty();
        assertThat(guest.readToEnd()).startsWith("HTTP/1.1 502").contains("cannot reach one.test");
    }

    @ParameterizedTest
    @ValueSource(strings = {"127.0.0.2", "127.0.0.3"})
    void neverConnectsToTheHostOrIntoAClosedRange(String address) throws IOException {
        rig.listenAt(new InetSocketAddress(address, rig.server.getLocalPort()));
        rig.dns.add("a.two.test", Type.A, address);
        assertThat(get("a.two.test").readToEnd()).startsWith("HTTP/1.1 502").contains("closed range");
        assertThat(rig.denied()).containsExactly("https a.two.test closed_range");
    }

    @Test
    void saysWhyItCannotReachAHost() throws Exception {
        assertThat(get("missing.two.test").readToEnd())
                .contains("502", "cannot reach missing.two.test: it has no address");

        Wire guest = get("one.test");
        try (Wire server = rig.acceptTls("one.test")) {
            server.readHead();
        }
        assertThat(guest.readToEnd()).contains("502", "one.test closed the connection");
    }

    @Test
    void anUpdateAppliesToAnOpenConnection() throws Exception {
        Wire guest = get("one.test");
        Wire server = rig.acceptTls("one.test");
        server.readHead();
        server.sendHead("HTTP/1.1 200 OK", "Transfer-Encoding: chunked");
        guest.readHead();

        rig.gateway.update(allowing()
                .addSecrets(secret(PLACEHOLDER, "rotated-value", "one.test"))
                .build());
        server.sendChunk(VALUE + " rotated-value").sendChunk("");
        assertThat(guest.readChunks()).isEqualTo(PLACEHOLDER + " " + PLACEHOLDER);
        guest.sendHead("GET / HTTP/1.1", "Host: one.test", "X-Key: " + PLACEHOLDER);
        assertThat(server.readHead()).contains("X-Key: rotated-value");

        rig.gateway.update(allowing("one.test").build());
        assertThat(guest.readToEnd()).isEmpty();
        assertThat(server.readToEnd()).isEmpty();
    }

    @Test
    void carriesAWebSocketAndRedactsItsMessages() throws Exception {
        Wire guest = rig.connectTls("one.test")
                .sendHead(
                        "GET / HTTP/1.1",
                        "Host: one.test",
                        "Connection: keep-alive, Upgrade",
                        "Upgrade: websocket",
                        "Sec-WebSocket-Extensions: permessage-deflate",
                        "Sec-WebSocket-Protocol: key." + PLACEHOLDER);
        Wire server = rig.acceptTls("one.test");
        assertThat(server.readHead())
                .contains("upgrade: websocket", "key." + VALUE)
                .doesNotContain("deflate");
        server.send("HTTP/1.1 101 Switching\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n"
                + frame(0x01, "a " + VALUE.substring(0, 5)) + frame(0x89, VALUE) + frame(0x80, VALUE.substring(5)));

        assertThat(guest.readHead()).contains("101", "upgrade: websocket");
        String expected = frame(0x01, "a ") + frame(0x89, PLACEHOLDER) + frame(0x80, PLACEHOLDER);
        assertThat(guest.read(expected.length())).isEqualTo(expected);
        guest.send("from the guest");
        assertThat(server.read(14)).isEqualTo("from the guest");

        String half = ".".repeat(0x1_0000);
        server.send("\u0082\u007f\0\0\0\0\0\1\0\3" + half + "end");
        expected = "\2\u007f\0\0\0\0\0\1\0\0" + half + frame(0x80, "end");
        assertThat(guest.read(expected.length())).isEqualTo(expected);

        server.send(frame(0xc1, "compressed"));
        assertThat(guest.readToEnd()).isEmpty();
    }

    private static String frame(int flags, String payload) {
        return "" + (char) flags + (char) payload.length() + payload;
    }

    private Wire get(String host) throws IOException {
        return rig.connectTls(host).sendHead("GET / HTTP/1.1", "Host: " + host, "X-Key: " + PLACEHOLDER);
    }

    private static void answerEmptily(Wire server, Wire guest) throws IOException {
        server.readHead();
        server.sendHead("HTTP/1.1 204 No Content");
        assertThat(guest.readHead()).startsWith("HTTP/1.1 204");
    }

    private static String base64(String text) {
        return Base64.getEncoder().encodeToString(text.getBytes(UTF_8));
    }
}
