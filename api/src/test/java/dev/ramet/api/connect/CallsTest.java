package dev.ramet.api.connect;

import static dev.ramet.api.connect.ConnectCall.json;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.protobuf.ByteString;
import com.google.protobuf.Descriptors.FieldDescriptor;
import dev.ramet.api.Client;
import dev.ramet.api.FakeGuest;
import dev.ramet.api.Gate;
import dev.ramet.api.SharedStack;
import dev.ramet.api.Stack;
import dev.ramet.proto.guest.Failure;
import dev.ramet.proto.guest.Output;
import dev.ramet.proto.guest.Response;
import dev.ramet.proto.guest.StreamData;
import dev.ramet.proto.host.CallGuestRequest;
import dev.ramet.proto.host.ReserveRequest;
import dev.ramet.proto.host.RestoreRequest;
import dev.ramet.proto.v1.ErrorDetail;
import dev.ramet.proto.v1.Sandbox;
import io.grpc.Status;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.util.Map;
import java.util.Scanner;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** Keys, deadlines, errors and the ends of streams. */
@ExtendWith(SharedStack.class)
class CallsTest {
    private static final String KEY = "Idempotency-Key";
    private static final String TIMEOUT = "Connect-Timeout-Ms";

    private final Stack stack;
    private final Client client;
    private String id;
    private FakeGuest guest;

    CallsTest(Stack stack) {
        this.stack = stack;
        client = stack.client;
    }

    @BeforeEach
    void createSandbox() {
        id = client.create("{}");
        guest = stack.host.guest(id);
    }

    @Test
    void aKeyIsSharedWithRest() {
        String child = client.act(id, "forks", "", KEY, id)
                .expect(201)
                .at("/sandboxes/0/sandbox_id")
                .asText();

        assertThat(call("ForkSandbox", "", KEY, id).expectSuccess().findValuesAsText("sandboxId"))
                .containsExactly(child);
        call("ForkSandbox", "'count': 2", KEY, id).expectError(409, "aborted", "conflict", "key");
    }

    @Test
    void aSandboxHasEveryFieldThatRestShows() {
        assertThat(Sandbox.getDescriptor().getFields())
                .extracting(FieldDescriptor::getName)
                .containsExactlyInAnyOrderElementsOf(client.sandbox(id)
                        .propertyStream()
                        .map(Map.Entry::getKey)
                        .toList());
    }

    @Test
    void anUpdateTellsEmptyFromAbsent() {
        call("UpdateSandbox", "'labels': {'values': {'a': 'b'}}, 'egress': {}, 'idleTimeout': '1234.500s'")
                .expectSuccess();
        JsonNode kept = call("UpdateSandbox", "").expectSuccess().path("sandbox");
        JsonNode cleared = call("UpdateSandbox", "'labels': {}, 'egress': {'open': true}")
                .expectSuccess()
                .path("sandbox");

        assertThat(kept.path("labels")).hasToString("{\"a\":\"b\"}");
        assertThat(kept.path("egress")).hasToString("{}");
        assertThat(kept.path("idleTimeout").asText()).isEqualTo("1234.500s");
        assertThat(cleared.has("labels")).isFalse();
        assertThat(cleared.path("egress")).hasToString("{\"open\":true}");
    }

    @Test
    void anOperationOutlastsItsDeadlineAndItsKeyJoinsIt() {
        try (Gate gate = new Gate(stack.host, RestoreRequest.class::isInstance)) {
            // Begun apart, since a slow machine could use up the time before admission.
            client.post("/v1/sandboxes/" + id + "/forks?wait=0", "{}", KEY, id).expect(202);
            gate.awaitArrival();
            ErrorDetail late = call("ForkSandbox", "", KEY, id, TIMEOUT, "300")
                    .expectError(504, "deadline_exceeded", "unavailable", "same idempotency key");
            assertThat(late.getRetryable()).isTrue();
        }

        assertThat(call("ForkSandbox", "", KEY, id).expectSuccess().findValuesAsText("sandboxId"))
                .hasSize(1)
                .isEqualTo(client.listIds("parent_id=" + id));
    }

    @Test
    void theDeadlineEndsTheWaitForACommandButNotTheCommand() {
        String command = "'command': {'argv': ['true']}";
        try (Gate _ = new Gate(
                stack.host,
                request -> request instanceof CallGuestRequest call
                        && call.getRequest().hasReadOutput())) {
            call("Exec", command, KEY, "k", TIMEOUT, "500")
                    .expectError(504, "deadline_exceeded", "unavailable", TIMEOUT);
        }

        assertThat(call("Exec", command, KEY, "k")
                        .expectSuccess()
                        .at("/exit/exitCode")
                        .asInt())
                .isEqualTo(3);
        assertThat(guest.processes).hasSize(1);
    }

    @Test
    void aFailureMidwayEndsTheStreamWithItsError() {
        guest.files.put("big", ByteString.copyFrom(new byte[600_000]));
        guest.override = request ->
                request.getReadFile().getOffset() > 0 ? FakeGuest.failure(Failure.Code.CONFLICT, "replaced") : null;

        ConnectCall read = call("ReadFile", "'path': 'big'");

        assertThat(read.envelopes()).hasSize(2);
        read.expectError(409, "aborted", "conflict", "replaced");
    }

    @Test
    void errorsKeepRametsCode() {
        call("ReadFile", "'path': 'absent'").expectError(404, "not_found", "file_not_found", "absent");
        guest.override = _ -> FakeGuest.failure(Failure.Code.EXHAUSTED, "no space left");
        call("WriteFile", "'path': 'a'").expectError(429, "resource_exhausted", "sandbox_full", "no space left");
        stack.host.refuse(CallGuestRequest.class, Status.UNAVAILABLE);
        call("ListProcesses", "").expectError(503, "unavailable", "unavailable", "not answering");
        stack.host.refuse(ReserveRequest.class, Status.RESOURCE_EXHAUSTED);
        call("ForkSandbox", "'options': {'capacityTimeout': '0s'}")
                .expectError(429, "resource_exhausted", "capacity_exceeded", "");
        call("PauseSandbox", "").expectSuccess();
        call("ListProcesses", "").expectError(400, "failed_precondition", "sandbox_paused", id);
    }

    @Test
    void aWatchSaysAtOnceThatItIsReadyAndStopsWhenItsClientLeaves() throws IOException {
        CompletableFuture<Void> stopped = scriptSilentWatch();
        byte[] body =
                ConnectCall.envelope(0, "{\"sandboxId\": \"%s\"}".formatted(id).getBytes(UTF_8));
        try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), client.port())) {
            CompletableFuture<Void> read = new CompletableFuture<>();
            stack.host.before = request -> {
                if (request instanceof CallGuestRequest call
                        && call.getRequest().getReadStream().getOffset() > 0) {
                    read.join();
                }
            };
            socket.setSoTimeout((int) Stack.PATIENCE.toMillis());
            String head = String.join(
                    "\r\n",
                    "POST " + ConnectCall.pathOf("WatchFiles") + " HTTP/1.0",
                    "Authorization: Bearer " + client.credential(),
                    "Content-Type: application/connect+json",
                    "Content-Length: " + body.length,
                    "\r\n");
            socket.getOutputStream().write(head.getBytes(UTF_8));
            socket.getOutputStream().write(body);

            String first = new Scanner(socket.getInputStream(), UTF_8)
                    .useDelimiter("}")
                    .next();
            read.complete(null);

            assertThat(first).startsWith("HTTP/1.1 200").endsWith("\r\n\r\n\0\0\0\0\2{");
            assertThat(stopped).isNotDone();
        }
        assertThat(stopped).succeedsWithin(Stack.PATIENCE);
    }

    @Test
    void aWatchEndsAtItsDeadlineAndIsStopped() {
        CompletableFuture<Void> stopped = scriptSilentWatch();

        call("WatchFiles", "", TIMEOUT, "3000").expectError(504, "deadline_exceeded", "unavailable", TIMEOUT);

        assertThat(stopped).succeedsWithin(Stack.PATIENCE);
    }

    @Test
    void aPauseEndsAFollowerWhichDoesNotWakeTheSandbox() {
        id = client.create("{\"auto_resume\": true}");
        CompletableFuture<ConnectCall> follower = followSilentProcess(client);

        call("PauseSandbox", "").expectSuccess();

        assertThat(follower)
                .succeedsWithin(Stack.PATIENCE)
                .satisfies(ended -> ended.expectError(400, "failed_precondition", "sandbox_paused", id));
        assertThat(client.stateOf(id)).isEqualTo("paused");
    }

    @Test
    void revokingItsKeyEndsAFollower() {
        Client operator = stack.as(Stack.OPERATOR_KEY);
        JsonNode key = operator.post("/v1/admin/tenants/default/keys", "{\"name\": \"follower\"}")
                .expect(201);
        CompletableFuture<ConnectCall> follower =
                followSilentProcess(stack.as(key.path("api_key").asText()));

        operator.delete("/v1/admin/tenants/default/keys/" + key.path("key_id").asText())
                .expect(204);

        assertThat(follower)
                .succeedsWithin(Stack.PATIENCE)
                .satisfies(ended -> ended.expectError(401, "unauthenticated", "unauthorized", "revoked"));
    }

    /** Returns once the stream has begun. */
    private CompletableFuture<ConnectCall> followSilentProcess(Client caller) {
        CompletableFuture<Void> waiting = new CompletableFuture<>();
        stack.host.guest(id).override = request -> {
            if (request.getReadOutput().getWaitMillis() > 0) {
                waiting.complete(null);
            }
            return Response.newBuilder().setOutput(Output.getDefaultInstance()).build();
        };
        String request = "{'sandboxId': '%s', 'processId': 'pr%s'}".formatted(id, "a".repeat(20));
        CompletableFuture<ConnectCall> follower =
                CompletableFuture.supplyAsync(() -> json(caller, "FollowOutput", request), Thread::startVirtualThread);
        assertThat(waiting).succeedsWithin(Stack.PATIENCE);
        return follower;
    }

    /** The future completes when the watch is stopped. */
    private CompletableFuture<Void> scriptSilentWatch() {
        CompletableFuture<Void> stopped = new CompletableFuture<>();
        ByteString ready = ByteString.fromHex("020801");
        guest.override = request -> {
            if (request.hasCloseStream()) {
                stopped.complete(null);
            }
            ByteString data = request.getReadStream().getOffset() == 0 ? ready : ByteString.EMPTY;
            return request.hasReadStream()
                    ? Response.newBuilder()
                            .setStreamData(StreamData.newBuilder().setData(data))
                            .build()
                    : null;
        };
        return stopped;
    }

    private ConnectCall call(String method, String fields, String... headers) {
        return json(
                client, method, "{'sandboxId': '%s'%s}".formatted(id, fields.isEmpty() ? "" : ", " + fields), headers);
    }
}
