package dev.ramet.api.preview;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.ramet.api.Client;
import dev.ramet.api.Reply;
import dev.ramet.api.SharedStack;
import dev.ramet.api.Stack;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.extension.ExtendWith;

/** A sandbox in which the test itself plays the server on {@link #PORT}. */
@ExtendWith(SharedStack.class)
abstract class WithPreview {
    static final int PORT = 5173;
    static final String PUBLIC = "{\"public\": true}";
    static final String[] UPGRADE = {"Connection: keep-alive, Upgrade", "Upgrade: websocket"};

    final LoopbackStreams streams = new LoopbackStreams();
    Stack stack;
    Client api;
    String sandbox;

    private final List<Peer> peers = new ArrayList<>();
    private ServerSocket server;

    record Ends(Peer client, Peer server) {}

    /** A request and its answer, each as it arrived. */
    record Passed(Peer.Head request, Peer.Head response) {}

    @BeforeEach
    void startServer(Stack stack) throws IOException {
        this.stack = stack;
        api = stack.client;
        sandbox = api.create("{}");
        server = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
        server.setSoTimeout((int) Stack.PATIENCE.toMillis());
        streams.listening.put(PORT, server.getLocalPort());
        streams.install(stack.host, sandbox);
    }

    @AfterEach
    void everyStreamGetsClosed() throws IOException {
        server.close();
        for (Peer peer : peers) {
            peer.close();
        }
        await().pollDelay(Duration.ZERO).atMost(Stack.PATIENCE).until(streams.open::isEmpty);
    }

    static String route(String sandbox, Object port) {
        return "/v1/sandboxes/" + sandbox + "/previews/" + port;
    }

    Reply put(String sandbox, Object port, String json) {
        return api.send("PUT", route(sandbox, port), json.getBytes(UTF_8));
    }

    URI expose(String sandbox, int port, String json) {
        return URI.create(put(sandbox, port, json).expect(200).path("url").asText());
    }

    URI expose(String json) {
        return expose(sandbox, PORT, json);
    }

    static String origin(URI url) {
        return url.getScheme() + "://" + url.getAuthority();
    }

    static String targetWithToken(URI url) {
        return "/?" + url.getQuery();
    }

    Peer connect(URI url) throws IOException {
        return keep(new Socket(InetAddress.getLoopbackAddress(), url.getPort()));
    }

    Peer accept() throws IOException {
        return keep(server.accept());
    }

    static Peer request(Peer client, URI url, String methodAndTarget, String... headers) throws IOException {
        return client.sendHead(
                methodAndTarget + " HTTP/1.1",
                Stream.concat(Stream.of("Host: " + url.getAuthority()), Stream.of(headers))
                        .toArray(String[]::new));
    }

    Peer get(URI url, String target, String... headers) throws IOException {
        return request(connect(url), url, "GET " + target, headers);
    }

    /** Answers the request that the client has just sent with a 204 and these headers. */
    Passed pass(Peer client, String... headers) throws IOException {
        Peer server = accept();
        Peer.Head request = server.head();
        server.sendHead("HTTP/1.1 204 No Content", headers);
        Peer.Head response = client.head();
        assertThat(response.status()).isEqualTo(204);
        return new Passed(request, response);
    }

    /** The server has read the request's head, and has yet to answer. */
    Ends begin(URI url, String methodAndTarget, String... headers) throws IOException {
        Peer client = request(connect(url), url, methodAndTarget, headers);
        Peer server = accept();
        server.head();
        return new Ends(client, server);
    }

    Ends tunnel(URI url, String target) throws IOException {
        Ends ends = begin(url, "GET " + target, UPGRADE);
        ends.server().sendHead("HTTP/1.1 101 Switching Protocols", "Connection: Upgrade", "Upgrade: websocket");
        assertThat(ends.client().head().status()).isEqualTo(101);
        return ends;
    }

    Peer keep(Socket socket) throws IOException {
        peers.add(new Peer(socket));
        return peers.getLast();
    }
}
