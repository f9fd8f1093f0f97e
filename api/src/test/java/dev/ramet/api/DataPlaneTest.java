package dev.ramet.api;

import static dev.ramet.proto.guest.OutputChunk.Stream.STDOUT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.protobuf.ByteString;
import dev.ramet.activities.identity.Ids;
import dev.ramet.proto.guest.Exit;
import dev.ramet.proto.guest.Failure;
import dev.ramet.proto.guest.FileData;
import dev.ramet.proto.guest.Output;
import dev.ramet.proto.guest.Response;
import dev.ramet.proto.guest.StartProcess;
import dev.ramet.proto.host.CallGuestRequest;
import io.grpc.Status;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

@ExtendWith(SharedStack.class)
class DataPlaneTest {
    private static final int MIB = 1024 * 1024;
    private static final String TRUE = "{\"command\": [\"true\"]}";

    private final Client client;
    private final FakeHost host;
    private final FakeGuest guest;
    private final String sandbox;

    DataPlaneTest(Stack stack) {
        client = stack.client;
        host = stack.host;
        String id = client.create("{}");
        guest = host.guest(id);
        sandbox = "/v1/sandboxes/" + id;
    }

    @Test
    void execPassesEveryOptionAndGathersBothStreams() {
        JsonNode result = client.post(sandbox + "/exec", """
                {"command": "echo é", "cwd": "app", "env": {"A": "1"}, "user": "nobody", "stdin": "in", "timeout": 0.0001}""").expect(200);

        assertThat(result.toString()).endsWith("""
                "exit_code":3,"stdout":"sh -c echo é","stderr":"in","timed_out":false,"out_of_memory":false,"truncated":false,"duration":1.5}""");
        StartProcess started = guest.processes.get(result.path("process_id").asText());
        assertThat(List.of(started.getCwd(), started.getUser(), started.getEnvMap(), started.getTimeoutMillis()))
                .containsExactly("app", "nobody", Map.of("A", "1"), 1L);
    }

    @Test
    void binaryOutputIsExactInBase64AndReplacedInText() {
        String body = "{\"command\": [\"cat\"], \"stdin_base64\": \"/wA=\"}";

        JsonNode exact = client.post(sandbox + "/exec?encoding=base64", body).expect(200);

        assertThat(exact.path("stderr_base64").asText()).isEqualTo("/wA=");
        assertThat(exact.has("stderr")).isFalse();
        assertThat(client.post(sandbox + "/exec", body)
                        .expect(200)
                        .path("stderr")
                        .asText())
                .isEqualTo("\uFFFD\0");
    }

    @Test
    void oneKeyNamesOneProcess() {
        String id = client.post(sandbox + "/processes", TRUE, "Idempotency-Key", "k")
                .expect(201)
                .path("process_id")
                .asText();

        assertThat(client.post(sandbox + "/exec", TRUE, "Idempotency-Key", "k")
                        .expect(200)
                        .path("process_id")
                        .asText())
                .isEqualTo(id);
        assertThat(guest.processes).hasSize(1);
        client.post(sandbox + "/exec", "{\"command\": \"false\"}", "Idempotency-Key", "k")
                .expectProblem(409, "conflict", "in use");
        assertThat(client.get(sandbox + "/processes/" + id + "/output")
                        .expect(200)
                        .toString())
                .isEqualTo("""
                {"chunks":[{"stream":"stdout","offset":0,"data_base64":"dHJ1ZQ=="}],"next_offset":4,"exit":null}""");
        assertThat(client.get(sandbox + "/processes/" + id + "/output?offset=4&wait=1")
                        .expect(200)
                        .at("/exit/exit_code")
                        .asInt())
                .isEqualTo(3);
    }

    @Test
    void longOutputKeepsItsHeadAndTail() {
        scriptOutput(offset -> {
            Output.Builder output = Output.newBuilder()
                    .addChunks(FakeGuest.chunk(
                            STDOUT,
                            offset,
                            ByteString.copyFromUtf8(Character.toString('a' + (int) (offset / (4 * MIB)))
                                    .repeat(MIB / 2))))
                    .setNextOffset(offset + MIB / 2);
            return output.getNextOffset() == 24 * MIB ? output.setExit(Exit.getDefaultInstance()) : output;
        });

        JsonNode result = client.post(sandbox + "/exec", TRUE).expect(200);

        assertThat(result.path("truncated").asBoolean()).isTrue();
        String expected = Stream.of("a", "b", "e", "f")
                .map(letter -> letter.repeat(4 * MIB))
                .collect(Collectors.joining());
        assertThat(Ids.digest(result.path("stdout").asText())).isEqualTo(Ids.digest(expected));
    }

    @Test
    void aGapInTheGuestsLogIsTruncation() {
        scriptOutput(_ -> Output.newBuilder()
                .addChunks(FakeGuest.chunk(STDOUT, 10, ByteString.copyFromUtf8("x")))
                .setNextOffset(11)
                .setExit(Exit.getDefaultInstance()));

        assertThat(client.post(sandbox + "/exec", TRUE)
                        .expect(200)
                        .path("truncated")
                        .asBoolean())
                .isTrue();
    }

    @ParameterizedTest
    @CsvSource({"0, 1, 1, out of order", "-1, 1, 0, out of order", "0, 1, 0, backwards", "0, 600000, 600000, too much"})
    void outputThatBreaksTheProtocolIsRefused(long offset, int size, long nextOffset, String cause) {
        scriptOutput(_ -> Output.newBuilder()
                .addChunks(FakeGuest.chunk(STDOUT, offset, ByteString.copyFrom(new byte[size])))
                .setNextOffset(nextOffset));

        client.post(sandbox + "/exec", TRUE).expectProblem(409, "sandbox_failed", cause);
    }

    @Test
    void execRidesOutAShortOutageAndReportsALongOne() {
        AtomicInteger outages = new AtomicInteger(3);
        host.before = request -> {
            if (request instanceof CallGuestRequest call
                    && call.getRequest().hasReadOutput()
                    && outages.getAndDecrement() > 0) {
                throw Status.UNAVAILABLE.asRuntimeException();
            }
        };
        assertThat(client.post(sandbox + "/exec", TRUE)
                        .expect(200)
                        .path("stdout")
                        .asText())
                .isEqualTo("true");

        outages.set(Integer.MAX_VALUE);
        client.post(sandbox + "/exec", TRUE).expectProblem(503, "unavailable", "not answering");
    }

    @Test
    void aBusyHostIsUnavailableSoThatTheKeyIsKept() {
        host.before = request -> {
            if (request instanceof CallGuestRequest) {
                throw Status.RESOURCE_EXHAUSTED
                        .withDescription("too many calls")
                        .asRuntimeException();
            }
        };

        client.post(sandbox + "/exec", TRUE).expectProblem(503, "unavailable", "too many calls");
    }

    @Test
    void aRetryEndsTheOlderWaitForItsProcess() {
        CompletableFuture<Reply> newer;
        try (Gate gate = new Gate(host, request -> readsOutputAt(request, 0))) {
            CompletableFuture<Reply> older = execInBackground("k");
            gate.awaitArrival();

            newer = execInBackground("k");

            assertThat(older)
                    .succeedsWithin(Stack.PATIENCE)
                    .satisfies(reply -> reply.expectProblem(503, "unavailable", "took over"));
        }
        assertThat(newer.join().expect(200).path("stdout").asText()).isEqualTo("true");
        assertThat(guest.processes).hasSize(1);
    }

    @Test
    void execCallsShareOneBudgetThatSparesQuietCommands() {
        ByteString piece = ByteString.copyFromUtf8("x".repeat(MIB / 2));
        scriptOutput(offset -> offset == 12 * MIB
                ? Output.newBuilder().setNextOffset(offset).setExit(Exit.getDefaultInstance())
                : Output.newBuilder()
                        .addChunks(FakeGuest.chunk(STDOUT, offset, piece))
                        .setNextOffset(offset + piece.size()));
        CompletableFuture<Reply> holder;
        try (Gate gate = new Gate(host, request -> readsOutputAt(request, 12 * MIB))) {
            holder = execInBackground("holder");
            gate.awaitArrival();

            client.post(sandbox + "/exec", TRUE).expectProblem(503, "unavailable", "the limit is 20971520 bytes");
            client.post("/v1/sandboxes/" + client.create("{}") + "/exec", TRUE).expect(200);
        }
        assertThat(holder.join().status()).isEqualTo(200);
        await().atMost(Stack.PATIENCE)
                .until(() -> client.post(sandbox + "/exec", TRUE).status() == 200);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, MIB, 3 * MIB + 5})
    void aFileComesBackAsItWasSentWhateverItsContentType(int size) {
        byte[] content = new byte[size];
        new Random(size).nextBytes(content);

        client.send(
                        "PUT",
                        sandbox + "/files?path=a%20b/%C3%A9%2B%25",
                        content,
                        "Content-Type",
                        "application/x-www-form-urlencoded")
                .expect(204);

        assertThat(guest.files).containsOnlyKeys("a b/é+%");
        Reply read = client.get(sandbox + "/files?path=a%20b/%C3%A9%2B%25");
        assertThat(read.headers()).containsEntry("content-type", "application/octet-stream");
        assertThat(read.body().toByteArray()).isEqualTo(content);
    }

    @ParameterizedTest
    @ValueSource(strings = {"Content-Length: 9000000\r\n\r\n", "Transfer-Encoding: chunked\r\n\r\n900000\r\n"})
    void anUploadCutShortNeverCommits(String framing) throws IOException {
        client.raw("PUT " + sandbox + "/files?path=cut HTTP/1.1", framing + "x".repeat(MIB + 10))
                .expectProblem(400, "invalid_request", "cut short");

        assertThat(guest.uploads).hasSize(1);
        assertThat(guest.files).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 100_000})
    void aDownloadThatFailsMidwayAbortsTheConnection(int firstPieceBytes) {
        guest.override = request -> request.getReadFile().getOffset() > 0
                ? FakeGuest.failure(Failure.Code.CONFLICT, "replaced")
                : Response.newBuilder()
                        .setFileData(FileData.newBuilder().setData(ByteString.copyFrom(new byte[firstPieceBytes])))
                        .build();

        assertThatThrownBy(() -> client.get(sandbox + "/files?path=big")).isInstanceOf(UncheckedIOException.class);
    }

    @Test
    void theGuestsRefusalsKeepTheirMeaning() {
        client.get(sandbox + "/files?path=absent").expectProblem(404, "file_not_found", "absent");
        client.get(sandbox + "/processes/pr" + "a".repeat(20) + "/output")
                .expectProblem(404, "not_found", "no such process");
        guest.override = _ -> FakeGuest.failure(Failure.Code.EXHAUSTED, "no space left");
        client.send("PUT", sandbox + "/files?path=a", new byte[5 * MIB])
                .expectProblem(507, "sandbox_full", "no space left");
    }

    private CompletableFuture<Reply> execInBackground(String key) {
        return CompletableFuture.supplyAsync(
                () -> client.post(sandbox + "/exec", TRUE, "Idempotency-Key", key), Thread::startVirtualThread);
    }

    private static boolean readsOutputAt(Object request, long offset) {
        return request instanceof CallGuestRequest call
                && call.getRequest().hasReadOutput()
                && call.getRequest().getReadOutput().getOffset() == offset;
    }

    private void scriptOutput(Function<Long, Output.Builder> atOffset) {
        guest.override = request -> request.hasReadOutput()
                ? Response.newBuilder()
                        .setOutput(atOffset.apply(request.getReadOutput().getOffset()))
                        .build()
                : null;
    }
}
