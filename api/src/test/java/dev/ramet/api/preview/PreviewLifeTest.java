package dev.ramet.api.preview;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.ramet.activities.preview.Previews;
import dev.ramet.proto.host.CallGuestRequest;
import io.grpc.Status;
import java.io.IOException;
import java.net.URI;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

class PreviewLifeTest extends WithPreview {
    @Test
    void aRepeatKeepsTheUrlAndAForkHasItsOwn() {
        JsonNode first = put(sandbox, PORT, "").expect(200);
        assertThat(first.fieldNames())
                .toIterable()
                .containsExactlyInAnyOrder("port", "url", "public", "wake", "created_at");
        assertThat(first.path("url").asText())
                .matches("http://pv[a-z2-7]{20}\\.localhost:[0-9]+/\\?ramet_token=rpv1_[0-9a-f]{64}");
        assertThat(put(sandbox, PORT, "{\"public\": false}").expect(200)).isEqualTo(first);
        assertThat(list(sandbox)).containsExactly(first);

        String fork =
                api.act(sandbox, "forks", "").expect(201).findPath("sandbox_id").asText();

        assertThat(list(fork)).isEmpty();
        assertThat(expose(fork, PORT, "").getHost()).isNotEqualTo(expose("").getHost());
    }

    @Test
    void badPortsAndOneTooManyAreRefused() {
        put(sandbox, 0, "").expectProblem(400, "invalid_request", "port: must be from 1 to 65535");
        put(sandbox, 65_536, "").expectProblem(400, "invalid_request", "port: must be from 1 to 65535");
        put(sandbox, "web", "").expectProblem(400, "invalid_request", "port");
        put(sandbox, PORT, "{\"public\": \"yes\"}").expectProblem(400, "invalid_request", "public");
        put(sandbox, PORT, "{\"is_public\": true}").expectProblem(400, "invalid_request", "is_public");
        for (int port = 1; port <= Previews.MAX_PER_SANDBOX; port++) {
            expose(sandbox, port, "");
        }
        put(sandbox, PORT, "").expectProblem(409, "conflict", "32 previews");
        put(sandbox, 1, PUBLIC).expect(200);
    }

    @Test
    void unexposingCutsConnectionsAndTheNextUrlIsNew() throws IOException {
        URI url = expose("{}");
        Ends socket = tunnel(url, targetWithToken(url));

        assertThat(api.delete(route(sandbox, PORT)).status()).isEqualTo(204);

        socket.client().expectReset();
        assertThat(socket.server().rest()).isEmpty();
        assertThat(api.delete(route(sandbox, PORT)).status()).isEqualTo(204);
        URI next = expose("{}");
        get(url, targetWithToken(url)).expectRefusal(404, "not_found");
        get(next, targetWithToken(url)).expectRefusal(401, "unauthorized");
    }

    @Test
    void goingPrivateCutsConnectionsAndOtherChangesDoNot() throws IOException {
        Ends socket = tunnel(expose(PUBLIC), "/");
        expose("{\"public\": true, \"wake\": true}");
        socket.server().send("still");
        assertThat(socket.client().read(5)).isEqualTo("still");

        expose("{}");

        socket.client().expectReset();
    }

    @Test
    void aWebSocketRidesOutAHostThatDoesNotAnswer() throws IOException {
        Ends socket = tunnel(expose(PUBLIC), "/");
        Consumer<Object> serving = stack.host.before;
        AtomicInteger refusalsLeft = new AtomicInteger(2);
        stack.host.before = call -> {
            if (call instanceof CallGuestRequest && refusalsLeft.getAndDecrement() > 0) {
                throw Status.UNAVAILABLE.asRuntimeException();
            }
            serving.accept(call);
        };

        socket.client().send("ping");

        assertThat(socket.server().read(4)).isEqualTo("ping");
        assertThat(refusalsLeft).hasValueLessThan(0);
    }

    @Test
    void destroyingRevokes() throws IOException {
        URI url = expose(PUBLIC);
        Ends socket = tunnel(url, "/");

        assertThat(api.delete("/v1/sandboxes/" + sandbox).status()).isEqualTo(204);

        get(url, "/").expectRefusal(404, "not_found");
        socket.client().expectReset();
        put(sandbox, PORT, "").expectProblem(404, "sandbox_not_found", "destroyed");
        stack.bean(Previews.class).prune();
        assertThat(stack.catalog()
                        .database()
                        .sql("SELECT port FROM previews WHERE sandbox_id = ?", sandbox)
                        .query()
                        .listOfRows())
                .isEmpty();
    }

    @Test
    void onlyNewAuthorisedRequestsWakeAndTheyShareOneResume() throws IOException {
        URI url = expose("{\"wake\": true}");
        Ends socket = tunnel(url, targetWithToken(url));
        api.act(sandbox, "pause", "").expect(200);
        socket.server().send("to a frozen VM");
        socket.client().expectReset();
        streams.expireAll();
        get(url, "/").expectRefusal(401, "unauthorized");
        assertThat(api.stateOf(sandbox)).isEqualTo("paused");

        List<Peer> clients = List.of(connect(url), connect(url), connect(url));
        for (Peer client : clients) {
            request(client, url, "GET " + targetWithToken(url));
        }
        for (int served = 0; served < clients.size(); served++) {
            Peer server = accept();
            server.head();
            server.sendHead("HTTP/1.1 204 No Content");
        }

        for (Peer client : clients) {
            assertThat(client.head().status()).isEqualTo(204);
        }
        assertThat(stack.host.vmsOf(sandbox)).containsExactly(sandbox + "v1");
    }

    @Test
    void withoutWakeAUrlWaitsOutPausesAndFailures() throws IOException {
        String sleeper = api.create("{\"auto_resume\": true}");
        streams.install(stack.host, sleeper);
        URI url = expose(sleeper, PORT, PUBLIC);
        String snapshot = api.snapshot(sleeper);

        api.act(sleeper, "pause", "").expect(200);
        get(url, "/").expectRefusal(409, "sandbox_paused");
        api.act(sleeper, "resume", "").expect(200);
        pass(get(url, "/"));

        stack.catalog().sandboxes().markFailed(sleeper + "v1", "a private reason");
        assertThat(get(url, "/").expectRefusal(409, "sandbox_failed")).doesNotContain("private reason");
        api.act(sleeper, "rollback", "{\"snapshot_id\": \"" + snapshot + "\"}").expect(200);
        pass(get(url, "/"));
    }

    private JsonNode list(String sandbox) {
        return api.get("/v1/sandboxes/" + sandbox + "/previews").expect(200).path("previews");
    }
}
