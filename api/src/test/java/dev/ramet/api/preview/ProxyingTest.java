package dev.ramet.api.preview;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.ramet.api.Stack;
import java.io.IOException;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.Socket;
import java.net.URI;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class ProxyingTest extends WithPreview {
    @Test
    void theServerSeesLocalhostAndTheClientSeesThePreview() throws IOException {
        URI url = expose(PUBLIC);

        Passed passed = pass(
                get(
                        url,
                        "/a%20b?q=\u00c3\u00a9&&r",
                        "Origin: " + origin(url),
                        "Referer: " + origin(url) + "/from",
                        "X-Forwarded-Host: forged.test",
                        "X_Forwarded_Proto: forged",
                        "Connection: X-Hop",
                        "X-Hop: forged",
                        "X-Own: kept"),
                "Location: http://127.0.0.1:5173/next?a=1");

        assertThat(passed.request().line()).isEqualTo("GET /a%20b?q=%C3%A9&&r HTTP/1.1");
        assertThat(passed.request().headers())
                .map(String::toLowerCase)
                .containsExactlyInAnyOrder(
                        "host: localhost:5173",
                        "origin: http://localhost:5173",
                        "referer: http://localhost:5173/from",
                        "x-forwarded-host: " + url.getAuthority(),
                        "x-forwarded-proto: http",
                        "x-forwarded-for: 127.0.0.1",
                        "connection: close",
                        "x-own: kept");
        assertThat(passed.response().get("location")).isEqualTo(origin(url) + "/next?a=1");
        for (String other :
                List.of("http://localhost:3000/", "http://localhost.test/", "http://localhost:5173@a.test")) {
            passed = pass(get(url, "/", "Origin: " + origin(url) + "0"), "Location: " + other);
            assertThat(passed.request().get("origin")).isEqualTo(origin(url) + "0");
            assertThat(passed.response().get("location")).isEqualTo(other);
        }
    }

    @Test
    void oneConnectionCarriesAnswersOfEveryFraming() throws IOException {
        URI url = expose(PUBLIC);
        Peer client = connect(url);
        for (String request : List.of("GET /length", "HEAD /head", "GET /until-close", "GET /cached", "GET /last")) {
            request(client, url, request);
        }

        answer("/length", "HTTP/1.1 103 Early Hints\r\n\r\nHTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok");
        assertThat(client.head().get("content-length")).isEqualTo("2");
        assertThat(client.read(2)).isEqualTo("ok");
        answer("/head", "HTTP/1.1 200 OK\r\nContent-Length: 7\r\n\r\n");
        assertThat(client.head().get("content-length")).isEqualTo("7");
        answer("/until-close", "HTTP/1.0 200 OK\nX-By: hand\n\nold").close();
        assertThat(client.head().get("transfer-encoding")).isEqualTo("chunked");
        assertThat(client.chunk() + client.chunk()).isEqualTo("old");
        answer("/cached", "HTTP/1.1 304 Not Modified\r\n\r\n");
        assertThat(client.head().line()).isEqualTo("HTTP/1.1 304 Not Modified");
        assertThat(pass(client).request().line()).isEqualTo("GET /last HTTP/1.1");
    }

    @Test
    void anHttp10ClientGetsNoChunks() throws IOException {
        URI url = expose(PUBLIC);
        Peer client = connect(url).sendHead("GET /old HTTP/1.0", "Host: " + url.getAuthority());

        answer("/old", "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nok\r\n0\r\n\r\n");

        assertThat(client.head().headers()).containsExactly("connection: close");
        assertThat(client.rest()).isEqualTo("ok");
    }

    @Test
    void eachPieceArrivesBeforeTheNextIsSentInBothDirections() throws IOException {
        Ends ends = begin(expose(PUBLIC), "POST /", "Transfer-Encoding: chunked", "Expect: 100-continue");
        assertThat(ends.client().head().status()).isEqualTo(100);
        ends.server().sendHead("HTTP/1.1 200 OK", "Transfer-Encoding: chunked");
        assertThat(ends.client().head().status()).isEqualTo(200);

        for (String piece : List.of("one", "two", "")) {
            String chunk = piece.length() + "\r\n" + piece + "\r\n";
            ends.client().send(chunk);
            assertThat(ends.server().chunk()).isEqualTo(piece);
            ends.server().send(chunk);
            assertThat(ends.client().chunk()).isEqualTo(piece);
        }
    }

    @Test
    void aSenderWaitsForItsReaderAndEveryByteArrives() throws Exception {
        String length = "Content-Length: " + (64 << 20);
        Ends ends = begin(expose(PUBLIC), "PUT /", length);
        transferToLateReader(ends.client(), ends.server());

        ends.server().sendHead("HTTP/1.1 200 OK", length);
        ends.client().head();
        transferToLateReader(ends.server(), ends.client());
    }

    @Test
    void anEarlyAnswerReachesAClientThatIsStillSending() throws IOException {
        Ends ends = begin(expose(PUBLIC), "PUT /", "Content-Length: 100000000");
        ends.client().send("x".repeat(1000));

        ends.server().sendHead("HTTP/1.1 413 Too Large", "Content-Length: 0");

        Peer.Head head = ends.client().head();
        assertThat(head.status()).isEqualTo(413);
        assertThat(head.get("connection")).isEqualTo("close");
        assertThat(ends.client().rest()).isEmpty();
    }

    @Test
    void anUpgradeLosesNoByteThatCameWithItsHeadsAndPassesOnAHalfClose() throws IOException {
        URI url = expose(PUBLIC);
        Peer client = connect(url)
                .send("GET / HTTP/1.1\r\nHost: %s\r\nConnection: Upgrade\r\nUpgrade: chat/2\r\n\r\nearly\r\n"
                        .formatted(url.getAuthority()));
        Peer server = accept();
        assertThat(server.head().headers()).contains("Connection: Upgrade", "Upgrade: chat/2");

        server.send("HTTP/1.1 101 Switching Protocols\r\nUpgrade: chat/2\r\n\r\ngreeting");

        assertThat(client.head().headers()).containsExactly("Connection: Upgrade", "Upgrade: chat/2");
        assertThat(client.read(8)).isEqualTo("greeting");
        client.send("\u0000\u00ff").socket.shutdownOutput();
        assertThat(server.rest()).isEqualTo("early\r\n\u0000\u00ff");
        server.send("bye").close();
        assertThat(client.rest()).isEqualTo("bye");
    }

    @Test
    void anUpgradeThatWouldCarryUncheckedRequestsIsLeftOut() throws IOException {
        Passed passed = pass(get(expose(PUBLIC), "/", "Connection: Upgrade", "Upgrade: h2c"));

        assertThat(passed.request().all("upgrade")).isEmpty();
    }

    @Test
    void aClientThatLeavesFreesItsStream() throws IOException {
        Ends ends = begin(expose(PUBLIC), "GET /");

        ends.client().close();

        assertThat(ends.server().rest()).isEmpty();
    }

    @Test
    void itListensOnEveryLoopbackThatABrowserMayTry() throws IOException {
        URI url = expose(PUBLIC);
        for (InetAddress loopback : List.of(InetAddress.ofLiteral("127.0.0.1"), InetAddress.ofLiteral("::1"))) {
            if (NetworkInterface.getByInetAddress(loopback) != null) {
                Passed passed = pass(request(keep(new Socket(loopback, url.getPort())), url, "GET /"));
                assertThat(InetAddress.ofLiteral(passed.request().get("x-forwarded-for")))
                        .isEqualTo(loopback);
            }
        }
    }

    @Test
    void requestsThatCouldBeReadTwoWaysNeverReachTheGuest() throws IOException {
        URI url = expose(PUBLIC);
        String host = "Host: " + url.getAuthority();
        for (String head : List.of(
                "GET / HTTP/1.1",
                "GET / HTTP/1.1\r\n" + host + "\r\nHost: other.test",
                "GET http://other.test/ HTTP/1.1\r\n" + host,
                "CONNECT other.test:443 HTTP/1.1\r\n" + host,
                "POST / HTTP/1.1\r\n" + host + "\r\nTransfer-Encoding: gzip, chunked",
                "POST / HTTP/1.0\r\n" + host + "\r\nTransfer-Encoding: chunked",
                "POST / HTTP/1.1\r\n" + host + "\r\nContent-Length: 1\r\nContent-Length: 2",
                "POST / HTTP/1.1\r\n" + host + "\r\nContent-Length: 1\r\nTransfer-Encoding: chunked",
                "GET / HTTP/1.1\r\n" + host + "\nX-Bare: line feed",
                "GET / HTTP/1.1\r\n" + host + "\r\nX-Long: " + "x".repeat(40_000),
                "GET /" + "x".repeat(20_000) + " HTTP/1.1\r\n" + host,
                "GET / HTTP/1.1\r\n" + host + "\r\na: b".repeat(200),
                "PRI * HTTP/2.0")) {
            connect(url).sendHead(head).expectRefusal(400, "invalid_request");
        }
        assertThat(streams.openings).hasValue(0);
    }

    private Peer answer(String path, String response) throws IOException {
        Peer server = accept();
        assertThat(server.head().line()).contains(" " + path + " ");
        return server.send(response);
    }

    /** Moves 64 MiB, which is more than the sockets on the way hold. */
    private static void transferToLateReader(Peer sender, Peer reader) throws Exception {
        byte[] mebibyte = new byte[1 << 20];
        new Random(1).nextBytes(mebibyte);
        sender.socket.setSendBufferSize(64 * 1024);
        AtomicInteger sent = new AtomicInteger();
        try (ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
            Future<?> sending = threads.submit(() -> {
                for (; sent.get() < 64; sent.incrementAndGet()) {
                    sender.socket.getOutputStream().write(mebibyte);
                }
                return null;
            });
            AtomicInteger seen = new AtomicInteger(-1);
            await().pollInterval(Duration.ofMillis(200))
                    .atMost(Stack.PATIENCE)
                    .until(() -> seen.getAndSet(sent.get()) == sent.get());
            for (int index = 0; index < 64; index++) {
                assertThat(Arrays.mismatch(reader.input.readNBytes(mebibyte.length), mebibyte))
                        .isEqualTo(-1);
            }
            sending.get();
            assertThat(seen.get()).as("MiB sent before any was read").isLessThan(64);
        }
    }
}
