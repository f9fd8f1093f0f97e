package dev.ramet.api;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.ramet.activities.catalog.Catalog;
import dev.ramet.activities.catalog.Operation;
import dev.ramet.activities.catalog.Sandbox;
import dev.ramet.api.sandboxes.AutoResume;
import dev.ramet.proto.host.CallGuestRequest;
import dev.ramet.proto.host.CaptureRequest;
import dev.ramet.proto.host.DestroyRequest;
import dev.ramet.proto.host.ReserveRequest;
import dev.ramet.proto.host.RestoreRequest;
import dev.ramet.proto.host.SandboxStatus;
import dev.ramet.proto.host.SaveSnapshotRequest;
import dev.ramet.workflows.Problem;
import dev.ramet.workflows.ProblemCode;
import io.grpc.Status;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@ExtendWith(SharedStack.class)
class PauseTest {
    private static final String TRUE = "{\"command\": \"true\"}";

    private final Stack stack;
    private final Client client;
    private final FakeHost host;

    PauseTest(Stack stack) {
        this.stack = stack;
        client = stack.client;
        host = stack.host;
    }

    @Test
    void aPausedSandboxHasNoVmAndResumesWithItsFilesAndProcesses() {
        String id = client.create("{}");
        client.write(id, "a", "kept");
        String process = client.act(id, "processes", TRUE, "Idempotency-Key", "k")
                .expect(201)
                .path("process_id")
                .asText();

        assertThat(client.act(id, "pause", "").expect(200).path("state").asText())
                .isEqualTo("paused");

        String pause = pauseOf(id);
        assertThat(host.vmsOf(id)).isEmpty();
        assertThat(host.snapshots).containsKey(pause);
        client.get("/v1/snapshots/" + pause).expectProblem(404, "snapshot_not_found", "no snapshot");
        client.act(id, "exec", TRUE).expectProblem(409, "sandbox_paused", "Resume it");
        client.act(id, "pause", "").expect(200);

        assertThat(client.act(id, "resume", "").expect(200).path("state").asText())
                .isEqualTo("running");

        client.act(id, "resume", "").expect(200);
        assertThat(host.vmsOf(id)).containsExactly(id + "v1");
        assertThat(host.snapshots).doesNotContainKey(pause);
        assertThat(client.read(id, "a")).isEqualTo("kept");
        client.act(id, "exec", TRUE, "Idempotency-Key", "k").expect(200);
        assertThat(host.guest(id + "v1").processes).containsOnlyKeys(process);
        client.delete("/v1/sandboxes/" + id).expect(204);
        assertThat(host.vmsOf(id)).isEmpty();
    }

    @Test
    void aPauseIsAnsweredOnlyOnceItsVmIsGone() {
        String id = client.create("{}");
        String operation;
        try (Gate gate = new Gate(host, DestroyRequest.class::isInstance)) {
            operation = client.begin("/v1/sandboxes/" + id + "/pause", "");
            gate.awaitArrival();

            assertThat(client.stateOf(id)).isEqualTo("paused");
            assertThat(client.get("/v1/operations/" + operation)
                            .expect(200)
                            .path("state")
                            .asText())
                    .isEqualTo("running");
        }
        assertThat(client.outcomeOf(operation).at("/sandboxes/0/state").asText())
                .isEqualTo("paused");
    }

    @Test
    void aPausedSandboxIsForkedAndStoredFromItsPauseWhichGoesWithTheLastUser() {
        String id = client.create("{}");
        client.write(id, "a", "kept");
        client.act(id, "pause", "").expect(200);
        String pause = pauseOf(id);

        JsonNode child = client.act(id, "forks", "").expect(201).at("/sandboxes/0");
        String snapshot = client.snapshot(id);

        assertThat(client.stateOf(id)).isEqualTo("paused");
        assertThat(child.path("parent_id").asText()).isEqualTo(id);
        assertThat(client.read(child.path("sandbox_id").asText(), "a")).isEqualTo("kept");
        client.delete("/v1/sandboxes/" + id).expect(204);
        String restored = client.post("/v1/snapshots/" + snapshot + "/restores", "")
                .expect(201)
                .at("/sandboxes/0/sandbox_id")
                .asText();
        assertThat(host.restores.get(restored).getSnapshotId()).isEqualTo(pause);
        client.delete("/v1/snapshots/" + snapshot).expect(204);
        assertThat(host.snapshots).doesNotContainKey(pause);
    }

    @Test
    void aPauseThatFailsAfterFreezingThaws() {
        String id = client.create("{}");
        host.after = request -> {
            if (request instanceof SaveSnapshotRequest) {
                throw Status.RESOURCE_EXHAUSTED
                        .withDescription("the disk is full")
                        .asRuntimeException();
            }
        };

        client.act(id, "pause", "").expectProblem(503, "capacity_exceeded", "the disk is full");

        assertThat(client.stateOf(id)).isEqualTo("running");
        assertThat(host.sandboxes.get(id).getState()).isEqualTo(SandboxStatus.State.RUNNING);
    }

    @Test
    void aResumeThatFailsKeepsThePause() {
        String id = client.create("{}");
        client.act(id, "pause", "").expect(200);
        host.refuse(ReserveRequest.class, Status.RESOURCE_EXHAUSTED);
        client.act(id, "resume", "{\"capacity_timeout\": 0}").expectProblem(503, "capacity_exceeded", "no room");
        host.before = _ -> {};
        host.after = request -> {
            if (request instanceof RestoreRequest restore) {
                host.set(restore.getSandboxId(), SandboxStatus.State.FAILED, "it panicked");
            }
        };
        client.act(id, "resume", "").expectProblem(500, "internal", "it panicked");

        assertThat(client.stateOf(id)).isEqualTo("paused");
        assertThat(host.vmsOf(id)).isEmpty();
        host.after = _ -> {};
        client.act(id, "resume", "").expect(200);
    }

    @ParameterizedTest
    @CsvSource({"restores, 201", "resume, 200", "rollback, 200", "forks, 201"})
    void aSnapshotsPagesWaitForRoomUntilTheCapacityTimeout(String route, int status) {
        String id = client.create("{}");
        String snapshot = client.snapshot(id);
        client.act(id, "pause", "").expect(200);
        String path = (route.equals("restores") ? "/v1/snapshots/" + snapshot : "/v1/sandboxes/" + id) + "/" + route;
        String source = route.equals("rollback") ? "\"snapshot_id\": \"%s\", ".formatted(snapshot) : "";
        AtomicInteger refusalsLeft = new AtomicInteger(3);
        host.before = request -> {
            if (request instanceof RestoreRequest && refusalsLeft.getAndDecrement() > 0) {
                throw Status.RESOURCE_EXHAUSTED.withDescription("300 MiB short").asRuntimeException();
            }
        };

        client.post(path, "{%s\"capacity_timeout\": 0}".formatted(source))
                .expectProblem(503, "capacity_exceeded", "300 MiB short");
        assertThat(refusalsLeft).hasValue(2);

        client.post(path, "{%s\"capacity_timeout\": 90}".formatted(source)).expect(status);
        assertThat(refusalsLeft).hasValue(-1);
    }

    @Test
    void aForkOfARunningSandboxDoesNotWaitToRestore() {
        String id = client.create("{}");
        host.refuse(RestoreRequest.class, Status.RESOURCE_EXHAUSTED.withDescription("the disk is full"));

        client.act(id, "forks", "{\"capacity_timeout\": 3600}")
                .expectProblem(503, "capacity_exceeded", "the disk is full");
    }

    @ParameterizedTest
    @CsvSource({"INTERNAL, it broke off; use a new idempotency key.", "CONFLICT, it broke off."})
    void aFailedAutoResumeAsksForTheSameKeyUnderWhichTheCommandRunsOnce(ProblemCode code, String detail) {
        String id = client.create("{\"auto_resume\": true}");
        client.act(id, "processes", TRUE, "Idempotency-Key", "k").expect(201);
        client.act(id, "pause", "").expect(200);
        Catalog catalog = stack.catalog();
        host.before = request -> {
            if (request instanceof RestoreRequest) {
                Sandbox resuming = catalog.sandboxes().find(id).orElseThrow();
                catalog.operations()
                        .abort(resuming.tenantId(), resuming.machine().holderId(), new Problem(code, detail));
            }
        };

        client.act(id, "exec", TRUE, "Idempotency-Key", "k")
                .expectProblem(503, "unavailable", "it broke off. Try again with the same idempotency key.");

        host.before = _ -> {};
        client.act(id, "exec", TRUE, "Idempotency-Key", "k").expect(200);
        assertThat(host.guest(id + "v2").processes).hasSize(1);
    }

    @Test
    void anAutoResumeThatIsAbortedBeforeItsTurnDoesNotBlockTheNext() {
        String id = client.create("{\"auto_resume\": true}");
        String snapshot = client.snapshot(id);
        client.act(id, "pause", "").expect(200);
        Catalog catalog = stack.catalog();
        Problem ended = new Problem(ProblemCode.CONFLICT, "It was cancelled.");
        try (Gate gate = new Gate(host, ReserveRequest.class::isInstance)) {
            String rollback =
                    client.begin("/v1/sandboxes/" + id + "/rollback", "{\"snapshot_id\": \"%s\"}".formatted(snapshot));
            gate.awaitArrival();
            // Read after the rollback has taken its VM id, so that nothing else moves the key on.
            Sandbox paused = catalog.sandboxes().find(id).orElseThrow();
            var call = CompletableFuture.runAsync(
                    () -> stack.bean(AutoResume.class).resume(paused));
            Operation waiting = await().atMost(Stack.PATIENCE)
                    .until(
                            () -> catalog.operations().unfinished(Duration.ZERO, "", 100).stream()
                                    .filter(each -> each.kind() == Operation.Kind.RESUME && id.equals(each.targetId()))
                                    .findFirst(),
                            Optional::isPresent)
                    .orElseThrow();
            catalog.operations().abort(waiting.tenantId(), waiting.operationId(), ended);
            assertThatThrownBy(call::join).hasMessageContaining("has not resumed. It was cancelled.");
            catalog.operations().abort(waiting.tenantId(), rollback, ended);
        }

        assertThat(client.stateOf(id)).isEqualTo("paused");
        client.act(id, "exec", TRUE).expect(200);
    }

    @Test
    void theCopyOfAPauseOutlastsTheVmThatIsFrozenForIt() {
        String id = client.create("{}");
        AtomicInteger destroys = new AtomicInteger();
        String pause;
        String resuming;
        try (Gate gate = new Gate(
                host,
                request -> request instanceof DestroyRequest destroy
                        && destroy.getSandboxId().equals(id)
                        && destroys.incrementAndGet() > 0)) {
            client.begin("/v1/sandboxes/" + id + "/pause", "");
            gate.awaitArrival();
            pause = pauseOf(id);
            resuming = client.begin("/v1/sandboxes/" + id + "/resume", "");

            // Those of the pause, the resume, and the reconciler's removals of the VM and of the copy.
            await().atMost(Stack.PATIENCE).until(() -> destroys.get() >= 4 || !host.snapshots.containsKey(pause));

            assertThat(host.sandboxes.get(id).getState()).isEqualTo(SandboxStatus.State.FROZEN);
            assertThat(host.snapshots).containsKey(pause);
        }
        assertThat(client.outcomeOf(resuming).path("state").asText()).isEqualTo("succeeded");
        assertThat(host.vmsOf(id)).containsExactly(id + "v1");
        assertThat(host.snapshots).doesNotContainKey(pause);
    }

    @Test
    void tenCallsAtOnceMakeOneResume() {
        String id = client.create("{\"auto_resume\": true}");
        client.act(id, "pause", "").expect(200);

        Crowd.of(10, _ -> client.act(id, "exec", TRUE).expect(200));

        assertThat(host.vmsOf(id)).containsExactly(id + "v1");
        assertThat(host.guest(id + "v1").processes).hasSize(10);
        assertThat(stack.catalog()
                        .database()
                        .sql("SELECT COUNT(*) FROM operations WHERE target_id = ? AND kind = 'resume'", id)
                        .query(Integer.class)
                        .single())
                .isEqualTo(1);
    }

    @Test
    void whatMeetsAFrozenVmWaitsForThePause() {
        String id = client.create("{\"auto_resume\": true}");
        Set<Class<?>> met = ConcurrentHashMap.newKeySet();
        host.before = request -> met.add(request.getClass());
        List<String> operations = new ArrayList<>();
        CompletableFuture<Reply> exec;
        try (Gate gate = Gate.afterEffect(host, SaveSnapshotRequest.class::isInstance)) {
            operations.add(client.begin("/v1/sandboxes/" + id + "/pause", ""));
            gate.awaitArrival();
            assertThat(client.stateOf(id)).isEqualTo("pausing");
            exec = Crowd.inBackground(() -> client.act(id, "exec", TRUE));
            List.of("forks", "snapshots", "resume")
                    .forEach(route -> operations.add(client.begin("/v1/sandboxes/" + id + "/" + route, "")));
            await().atMost(Stack.PATIENCE)
                    .until(() -> met.containsAll(List.of(CallGuestRequest.class, CaptureRequest.class)));
        }

        exec.join().expect(200);
        assertThat(operations)
                .map(client::outcomeOf)
                .map(outcome -> outcome.path("state").asText())
                .containsOnly("succeeded");
        assertThat(host.vmsOf(id)).containsExactly(id + "v1");
    }

    @ParameterizedTest
    @CsvSource({"pause, false", "resume, true", "rollback, false", "rollback, true"})
    void aDestroyWaitsForNoOtherOperationAndLeavesNothing(String route, boolean paused) {
        String id = client.create("{}");
        String body = route.equals("rollback") ? "{\"snapshot_id\": \"%s\"}".formatted(client.snapshot(id)) : "";
        Set<String> stored = Set.copyOf(host.snapshots.keySet());
        if (paused) {
            client.act(id, "pause", "").expect(200);
        }
        String operation;
        try (Gate gate = Gate.afterEffect(
                host, request -> request instanceof SaveSnapshotRequest || request instanceof RestoreRequest)) {
            operation = client.begin("/v1/sandboxes/" + id + "/" + route, body);
            gate.awaitArrival();

            client.delete("/v1/sandboxes/" + id).expect(204);

            assertThat(host.vmsOf(id)).isEmpty();
            assertThat(host.snapshots.keySet()).isSubsetOf(stored);
        }
        assertThat(client.outcomeOf(operation).at("/error/code").asText()).isEqualTo("sandbox_not_found");
        assertThat(client.stateOf(id)).isEqualTo("destroyed");
    }

    @Test
    void everyOperationAtOnceSucceedsAndLeavesNothingOver() {
        String id = client.create("{}");
        String rollback = "{\"snapshot_id\": \"%s\"}".formatted(client.snapshot(id));
        Set<String> stored = Set.copyOf(host.snapshots.keySet());
        List<String> routes = List.of("pause", "resume", "rollback", "forks", "snapshots");

        List<Reply> replies =
                Crowd.of(15, index -> client.act(id, routes.get(index % 5), index % 5 == 2 ? rollback : ""));

        assertThat(replies)
                .allSatisfy(reply -> assertThat(reply.status())
                        .as(reply.body().toStringUtf8())
                        .isIn(200, 201));
        assertThat(host.vmsOf(id)).hasSize(client.stateOf(id).equals("paused") ? 0 : 1);
        client.delete("/v1/sandboxes/" + id).expect(204);
        client.get("/v1/snapshots?sandbox_id=" + id)
                .expect(200)
                .findValuesAsText("snapshot_id")
                .forEach(snapshot -> client.delete("/v1/snapshots/" + snapshot).expect(204));
        await().atMost(Stack.PATIENCE)
                .until(() -> stored.containsAll(host.snapshots.keySet()) && host.captures.isEmpty());
    }

    private String pauseOf(String sandboxId) {
        return stack.catalog()
                .sandboxes()
                .find(sandboxId)
                .orElseThrow()
                .machine()
                .pauseSnapshotId();
    }
}
