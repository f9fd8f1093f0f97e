package dev.ramet.api;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.ramet.proto.host.CallGuestRequest;
import dev.ramet.proto.host.CaptureRequest;
import dev.ramet.proto.host.RestoreRequest;
import dev.ramet.proto.host.SandboxStatus;
import io.grpc.Status;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@ExtendWith(SharedStack.class)
class SnapshotTest {
    private final Stack stack;
    private final Client client;
    private final FakeHost host;

    SnapshotTest(Stack stack) {
        this.stack = stack;
        client = stack.client;
        host = stack.host;
    }

    @Test
    void aSnapshotOutlivesItsSandboxAndPassesOnWhatItHadThen() {
        String source = client.create("""
                {"memory_mib": 256, "env": {"A": "1"}, "labels": {"x": "old"}, "idle_timeout": 7000, "max_lifetime": 8000}""");
        client.write(source, "a", "saved");
        JsonNode snapshot =
                client.act(source, "snapshots", "{\"name\": \"it's; ready\"}").expect(201);
        String id = snapshot.path("snapshot_id").asText();
        client.write(source, "a", "later");
        client.patch("/v1/sandboxes/" + source, "{\"labels\": {\"x\": \"new\"}}")
                .expect(200);
        client.delete("/v1/sandboxes/" + source).expect(204);

        JsonNode restored = client.post("/v1/snapshots/" + id + "/restores", """
                {"count": 2, "env": {"B": "2"}, "max_lifetime": 0, "auto_resume": true}""")
                .expect(201)
                .path("sandboxes");

        assertThat(id).matches("sn[a-z2-7]{20}");
        assertThat(snapshot.toString())
                .contains("\"name\":\"it's; ready\"", source, "\"memory_mib\":256", "\"added_bytes\":4096");
        assertThat(client.get("/v1/snapshots/" + id).expect(200)).isEqualTo(snapshot);
        assertThat(restored).hasSize(2).allSatisfy(sandbox -> {
            String sandboxId = sandbox.path("sandbox_id").asText();
            assertThat(sandbox.toString())
                    .contains(
                            "\"parent_id\":null,\"snapshot_id\":\"" + id,
                            "\"memory_mib\":256",
                            "\"labels\":{\"x\":\"old\"},\"idle_timeout\":7000.0,\"max_lifetime\":null,\"auto_resume\":true");
            assertThat(host.restores.get(sandboxId).getEnvMap()).isEqualTo(Map.of("A", "1", "B", "2"));
            assertThat(client.read(sandboxId, "a")).isEqualTo("saved");
        });
    }

    @Test
    void snapshotsAreFilteredPagedAndDeleted() {
        String source = client.create("{}");
        List<String> ids = List.of("a", "b", "a").stream()
                .map(name -> client.act(source, "snapshots", "{\"name\": \"%s\"}".formatted(name))
                        .expect(201)
                        .path("snapshot_id")
                        .asText())
                .toList();
        String listing = "/v1/snapshots?sandbox_id=" + source;

        JsonNode first = client.get(listing + "&limit=2").expect(200);
        JsonNode second = client.get(
                        listing + "&limit=2&cursor=" + first.path("next_cursor").asText())
                .expect(200);
        assertThat(first.findValuesAsText("snapshot_id")).isEqualTo(ids.subList(0, 2));
        assertThat(second.findValuesAsText("snapshot_id")).isEqualTo(ids.subList(2, 3));
        assertThat(second.path("next_cursor").isNull()).isTrue();

        String doomed = "/v1/snapshots/" + ids.getFirst();
        client.delete(doomed).expect(204);
        assertThat(host.snapshots).doesNotContainKey(ids.getFirst());
        client.delete(doomed).expect(204);
        client.get(doomed).expectProblem(404, "snapshot_not_found", "was deleted");
        client.post(doomed + "/restores", "").expectProblem(404, "snapshot_not_found", "was deleted");
        assertThat(client.get(listing + "&name=a").expect(200).findValuesAsText("snapshot_id"))
                .containsExactly(ids.getLast());
    }

    @Test
    void oneKeyMakesOneSnapshotEvenAfterThatIsDeleted() {
        String source = client.create("{}");

        List<JsonNode> answers = Crowd.of(
                10,
                _ -> client.act(source, "snapshots", "", "Idempotency-Key", "one-snapshot")
                        .expect(201));

        assertThat(Set.copyOf(answers)).hasSize(1);
        client.delete("/v1/snapshots/" + answers.getFirst().path("snapshot_id").asText())
                .expect(204);
        assertThat(client.act(source, "snapshots", "", "Idempotency-Key", "one-snapshot")
                        .expect(201))
                .isEqualTo(answers.getFirst());
        assertThat(client.get("/v1/snapshots?sandbox_id=" + source).expect(200).path("snapshots"))
                .isEmpty();
        client.act(source, "snapshots", "{\"name\": \"x\"}", "Idempotency-Key", "one-snapshot")
                .expectProblem(409, "conflict", "different request");
        client.act(source, "pause", "", "Idempotency-Key", "one-snapshot")
                .expectProblem(409, "conflict", "different request");
    }

    @Test
    void aSnapshotDeletedDuringARestoreStaysOnTheHostUntilThatEnds() {
        String snapshot = client.snapshot(client.create("{}"));
        String operation;
        try (Gate gate = new Gate(host, RestoreRequest.class::isInstance)) {
            operation = client.begin("/v1/snapshots/" + snapshot + "/restores", "");
            gate.awaitArrival();
            client.delete("/v1/snapshots/" + snapshot).expect(204);
            assertThat(host.snapshots).containsKey(snapshot);
        }

        assertThat(client.outcomeOf(operation).toString()).contains("\"kind\":\"restore\",\"state\":\"succeeded\"");
        await().atMost(Stack.PATIENCE).until(() -> !host.snapshots.containsKey(snapshot));
    }

    @Test
    void aRollbackKeepsTheIdAndTokenAndRevivesAFailedSandbox() {
        String id = client.create("{\"env\": {\"A\": \"1\"}}");
        Client holder = stack.as(client.sandbox(id).path("token").asText());
        client.write(id, "a", "saved");
        String body = "{\"snapshot_id\": \"%s\"}".formatted(client.snapshot(id));
        client.write(id, "a", "later");
        host.set(id, SandboxStatus.State.FAILED, "it panicked");
        assertThat(client.stateOf(id)).isEqualTo("failed");

        JsonNode revived = client.act(id, "rollback", body).expect(200);

        assertThat(revived.toString()).contains("\"state\":\"running\",\"reason\":null");
        assertThat(holder.read(id, "a")).isEqualTo("saved");
        assertThat(host.vmsOf(id)).containsExactly(id + "v1");
        assertThat(host.restores.get(id + "v1").getGuestId()).isEqualTo(id);
        assertThat(host.restores.get(id + "v1").getEnvMap()).isEqualTo(Map.of("A", "1"));
    }

    @Test
    void aRollbackOfAPausedSandboxFreesItsPauseAndTakesTheSnapshotsSizes() {
        String snapshot = client.snapshot(client.create("{\"memory_mib\": 256}"));
        String id = client.create("{}");
        Set<String> stored = Set.copyOf(host.snapshots.keySet());
        client.act(id, "pause", "").expect(200);

        JsonNode sandbox = client.act(id, "rollback", "{\"snapshot_id\": \"%s\"}".formatted(snapshot))
                .expect(200);

        assertThat(sandbox.toString()).contains("\"state\":\"running\"", "\"memory_mib\":256", snapshot);
        assertThat(host.snapshots.keySet()).isSubsetOf(stored).contains(snapshot);
    }

    @ParameterizedTest
    @CsvSource({"DATA_LOSS, is damaged", "UNIMPLEMENTED, cannot restore"})
    void anUnusableSnapshotChangesNothingAndOffersItsDisk(Status.Code code, String cause) {
        String id = client.create("{}");
        String snapshot = client.snapshot(id);
        host.before = request -> {
            if (request instanceof RestoreRequest restore && !restore.getDiskOnly()) {
                throw code.toStatus().withDescription("the host's reason").asRuntimeException();
            }
        };

        JsonNode problem = client.act(id, "rollback", "{\"snapshot_id\": \"%s\"}".formatted(snapshot))
                .expectProblem(409, "snapshot_unusable", cause);

        assertThat(problem.path("detail").asText()).contains("the host's reason", "disk_only");
        assertThat(client.stateOf(id)).isEqualTo("running");
        assertThat(host.vmsOf(id)).containsExactly(id);
        client.post("/v1/snapshots/" + snapshot + "/restores", "").expectProblem(409, "snapshot_unusable", cause);
        client.post("/v1/snapshots/" + snapshot + "/restores", "{\"disk_only\": true}")
                .expect(201);
    }

    @Test
    void aSnapshotThatItsHostHasLostIsUnusable() {
        String snapshot = client.snapshot(client.create("{}"));
        host.snapshots.remove(snapshot);

        client.post("/v1/snapshots/" + snapshot + "/restores", "")
                .expectProblem(409, "snapshot_unusable", "no longer has it");
    }

    @Test
    void aCallThatARollbackOvertakesIsAConflict() {
        String id = client.create("{}");
        String body = "{\"snapshot_id\": \"%s\"}".formatted(client.snapshot(id));
        CompletableFuture<Reply> exec;
        try (Gate gate = new Gate(
                host,
                request -> request instanceof CallGuestRequest call
                        && call.getRequest().hasReadOutput())) {
            exec = Crowd.inBackground(() -> client.act(id, "exec", "{\"command\": \"true\"}"));
            gate.awaitArrival();
            client.act(id, "rollback", body).expect(200);
        }

        exec.join().expectProblem(409, "conflict", "rolled back");
    }

    @Test
    void aForkWhoseParentIsRolledBackToAnotherSizeIsAConflict() {
        String snapshot = client.snapshot(client.create("{\"memory_mib\": 256}"));
        String id = client.create("{}");
        String fork;
        try (Gate gate = new Gate(host, CaptureRequest.class::isInstance)) {
            fork = client.begin("/v1/sandboxes/" + id + "/forks", "");
            gate.awaitArrival();
            client.act(id, "rollback", "{\"snapshot_id\": \"%s\"}".formatted(snapshot))
                    .expect(200);
        }

        assertThat(client.outcomeOf(fork).at("/error/detail").asText()).contains("another template or size");
    }

    @Test
    void neitherATokenNorAnotherTenantReachesASnapshot() {
        String id = client.create("{}");
        String snapshot = client.snapshot(id);
        String path = "/v1/snapshots/" + snapshot;
        String rollback = "{\"snapshot_id\": \"%s\"}".formatted(snapshot);
        Client holder = stack.as(client.sandbox(id).path("token").asText());
        stack.catalog().tenants().registerApiKey("snapshot-stranger", "test", "snapshot-strangers-key");
        Client other = stack.as("snapshot-strangers-key");

        assertThat(List.of(
                        holder.get(path),
                        holder.get("/v1/snapshots"),
                        holder.delete(path),
                        holder.post(path + "/restores", ""),
                        holder.act(id, "snapshots", ""),
                        holder.act(id, "pause", ""),
                        holder.act(id, "resume", ""),
                        holder.act(id, "rollback", rollback),
                        holder.patch("/v1/sandboxes/" + id, "")))
                .allSatisfy(reply -> reply.expectProblem(403, "unauthorized", "own sandbox"));
        holder.act(id, "forks", "{\"max_lifetime\": 0}")
                .expectProblem(400, "invalid_request", "max_lifetime: cannot be set");
        assertThat(List.of(
                        other.get(path),
                        other.delete(path),
                        other.post(path + "/restores", ""),
                        other.act(other.create("{}"), "rollback", rollback)))
                .allSatisfy(reply -> reply.expectProblem(404, "snapshot_not_found", "no snapshot"));
        assertThat(other.get("/v1/snapshots").expect(200).path("snapshots")).isEmpty();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            sandboxes/x/snapshots | {"name": ""}                 | name: must not be missing or empty
            sandboxes/x/pause     | {"if_idle": true}            | if_idle: unknown field
            sandboxes/x/resume    | {"capacity_timeout": -1}     | capacity_timeout: must be from 0
            sandboxes/x/rollback  | {}                           | snapshot_id: must not be missing
            sandboxes/x/forks     | {"max_lifetime": 1e9}        | max_lifetime: must be from 0
            sandboxes             | {"idle_timeout": -1}         | idle_timeout: must be from 0
            snapshots/x/restores  | {"count": 2, "name": "a"}    | name: is for one sandbox
            snapshots/x/restores  | {"disk_only": 1}             | disk_only: must be true or false
            """)
    void badInputIsRefusedByName(String route, String body, String cause) {
        client.post("/v1/" + route, body).expectProblem(400, "invalid_request", cause);
    }
}
