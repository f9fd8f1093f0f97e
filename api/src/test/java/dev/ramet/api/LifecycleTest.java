package dev.ramet.api;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.ramet.proto.host.CaptureRequest;
import dev.ramet.proto.host.ReserveRequest;
import dev.ramet.proto.host.RestoreRequest;
import dev.ramet.proto.host.SandboxStatus;
import io.grpc.Status;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Gatherers;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@ExtendWith(SharedStack.class)
class LifecycleTest {
    private final Client client;
    private final FakeHost host;

    LifecycleTest(Stack stack) {
        client = stack.client;
        host = stack.host;
    }

    @Test
    void anEmptyBodyCreatesWithTheDefaults() {
        JsonNode made = client.send("POST", "/v1/sandboxes", new byte[0]).expect(201);

        assertThat(made.path("sandbox_id").asText()).matches("sb[a-z2-7]{20}");
        assertThat(made.toString())
                .contains(
                        "\"state\":\"running\"",
                        "\"template\":\"base\"",
                        "\"vcpus\":1,\"memory_mib\":512,\"disk_mib\":4096",
                        "\"host_id\":\"host1\",\"vmm\":\"qemu\",\"vmm_reason\":null",
                        "\"shared_memory_bytes\":null",
                        "\"absent_memory_bytes\":null,\"page_faults\":null");
        assertThat(client.sandbox(made.path("sandbox_id").asText()).toString())
                .contains("\"shared_memory_bytes\":8192,\"private_memory_bytes\":4096")
                .contains("\"absent_memory_bytes\":2048,\"page_faults\":5")
                .contains("\"vmm_reason\":\"there is no KVM\"");
    }

    @Test
    void forksInheritEnvAndLabelsButNotTheName() {
        String parent = client.create("""
                {"name": "inherit", "memory_mib": 256, "env": {"A": "1", "B": "2"}, "labels": {"x": "'; --", "y": "old"}}""");

        JsonNode children =
                client.post("/v1/sandboxes/inherit/forks", """
                {"count": 3, "env": {"B": "é"}, "labels": {"y": "new"}, "name": null}""").expect(201).path("sandboxes");

        assertThat(children).hasSize(3).allSatisfy(child -> {
            assertThat(child.path("parent_id").asText()).isEqualTo(parent);
            assertThat(child.path("name").isNull()).isTrue();
            assertThat(child.path("memory_mib").asInt()).isEqualTo(256);
            assertThat(child.path("labels").toString()).isEqualTo("{\"x\":\"'; --\",\"y\":\"new\"}");
            RestoreRequest restore = host.restores.get(child.path("sandbox_id").asText());
            assertThat(restore.getEnvMap()).isEqualTo(Map.of("A", "1", "B", "é"));
            assertThat(restore.toString()).doesNotContain(child.path("token").asText());
        });
        assertThat(children.findValuesAsText("token")).doesNotHaveDuplicates();
        await().until(host.captures::isEmpty);
    }

    @Test
    void destroyLeavesATombstoneAndFreesTheName() {
        String id = client.create("{\"name\": \"doomed\"}");
        client.post("/v1/sandboxes", "{\"name\": \"doomed\"}").expectProblem(409, "conflict", id);

        client.delete("/v1/sandboxes/doomed").expect(204);

        assertThat(host.sandboxes).doesNotContainKey(id);
        client.delete("/v1/sandboxes/" + id).expect(204);
        assertThat(client.sandbox(id).path("state").asText()).isEqualTo("destroyed");
        client.post("/v1/sandboxes/" + id + "/forks", "").expectProblem(404, "sandbox_not_found", "was destroyed");
        client.get("/v1/sandboxes/" + id + "/files?path=a").expectProblem(404, "sandbox_not_found", "was destroyed");
        assertThat(client.create("{\"name\": \"doomed\"}")).isNotEqualTo(id);
    }

    @Test
    void oneKeySentTenTimesAtOnceHasOneEffect() {
        String body = "{\"name\": \"once\", \"labels\": {\"test\": \"once\"}}";
        List<String> ids = IntStream.range(0, 10)
                .boxed()
                .gather(Gatherers.mapConcurrent(
                        10,
                        _ -> client.post("/v1/sandboxes", body, "Idempotency-Key", "once")
                                .expect(201)
                                .path("sandbox_id")
                                .asText()))
                .toList();

        assertThat(client.listIds("label=test=once")).hasSize(1).containsAll(ids);
        client.post("/v1/sandboxes", "{}", "Idempotency-Key", "once")
                .expectProblem(409, "conflict", "different request");
    }

    @Test
    void oneKeyRacedWithDifferentBodiesAdmitsOne() {
        List<Integer> statuses = IntStream.range(0, 6)
                .boxed()
                .gather(Gatherers.mapConcurrent(
                        6,
                        index -> client.post(
                                        "/v1/sandboxes", "{\"name\": \"race" + index + "\"}", "Idempotency-Key", "race")
                                .status()))
                .toList();

        assertThat(statuses).containsOnly(201, 409).containsOnlyOnce(201);
    }

    @Test
    void aRetryReplaysAfterItsNameHasPassedToAnotherSandbox() {
        client.create("{\"name\": \"reused\"}");
        JsonNode forks = client.post("/v1/sandboxes/reused/forks", "", "Idempotency-Key", "fork-reused")
                .expect(201);
        client.delete("/v1/sandboxes/reused", "Idempotency-Key", "destroy-reused")
                .expect(204);

        assertThat(client.post("/v1/sandboxes/reused/forks", "", "Idempotency-Key", "fork-reused")
                        .expect(201))
                .isEqualTo(forks);
        String successor = client.create("{\"name\": \"reused\"}");
        client.delete("/v1/sandboxes/reused", "Idempotency-Key", "destroy-reused")
                .expect(204);
        assertThat(client.sandbox(successor).path("state").asText()).isEqualTo("running");
    }

    @Test
    void aFailedRestoreUndoesTheWholeForkAndIsRecorded() {
        String parent = client.create("{}");
        Set<String> before = Set.copyOf(host.sandboxes.keySet());
        AtomicInteger restores = new AtomicInteger();
        host.before = request -> {
            if (request instanceof RestoreRequest && restores.incrementAndGet() == 35) {
                throw Status.INTERNAL.withDescription("the VMM died").asRuntimeException();
            }
        };

        for (int attempt = 0; attempt < 2; attempt++) {
            client.post("/v1/sandboxes/" + parent + "/forks", "{\"count\": 40}", "Idempotency-Key", "undone")
                    .expectProblem(500, "internal", "the VMM died");
            assertThat(host.sandboxes.keySet()).isEqualTo(before);
            assertThat(host.captures).isEmpty();
            assertThat(client.listIds("parent_id=" + parent)).isEmpty();
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aChildThatDiesBeforeTheCommitUndoesTheForkAndItsLabels(boolean stillListed) {
        String parent = client.create("{\"labels\": {\"a\": \"b\"}}");
        AtomicInteger restores = new AtomicInteger();
        AtomicReference<String> first = new AtomicReference<>();
        host.before = request -> {
            if (request instanceof RestoreRequest restore) {
                first.compareAndSet(null, restore.getSandboxId());
                // The second batch, so the first child is running.
                if (restores.incrementAndGet() == 33) {
                    if (stillListed) {
                        host.set(first.get(), SandboxStatus.State.FAILED, "it panicked");
                    } else {
                        host.sandboxes.remove(first.get());
                    }
                }
            }
        };

        client.post("/v1/sandboxes/" + parent + "/forks", "{\"count\": 33}")
                .expectProblem(500, "internal", stillListed ? "it panicked" : "no longer has it");

        List<String> undone = client.listIds("state=destroyed&parent_id=" + parent);
        assertThat(undone).hasSize(33).doesNotContainAnyElementsOf(host.sandboxes.keySet());
        assertThat(client.listIds("state=destroyed&label=a=b&parent_id=" + parent))
                .isEmpty();
        assertThat(client.sandbox(parent).at("/labels/a").asText()).isEqualTo("b");
    }

    @Test
    void aForkThatWouldCopyTooMuchIsRefusedBeforeAnythingIsWritten() {
        // As JSON, 32,768 bytes together: 512 copies make 16 MiB.
        String parent = client.create("{\"env\": {\"A\": \"%s\"}}".formatted("x".repeat(31_752)));

        client.post(
                        "/v1/sandboxes/" + parent + "/forks",
                        "{\"count\": 513, \"labels\": {\"a\": \"%s\"}}".formatted("x".repeat(1000)))
                .expectProblem(
                        400, "invalid_request", "count: must be at most 512, not 513: each fork has 32768 bytes");

        assertThat(client.listIds("parent_id=" + parent)).isEmpty();
        assertThat(client.listIds("state=destroyed&parent_id=" + parent)).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(classes = {ReserveRequest.class, CaptureRequest.class})
    void noRoomFailsTheForkAndFreesItsName(Class<?> refused) {
        String forks = "/v1/sandboxes/" + client.create("{}") + "/forks";
        String body = "{\"name\": \"%s\", \"capacity_timeout\": 0.2}".formatted(refused.getSimpleName());
        host.before = request -> {
            if (refused.isInstance(request)) {
                throw Status.RESOURCE_EXHAUSTED.withDescription("512 MiB short").asRuntimeException();
            }
        };

        assertThat(client.post(forks, body)
                        .expectProblem(503, "capacity_exceeded", "512 MiB short")
                        .path("retryable")
                        .asBoolean())
                .isTrue();

        host.before = _ -> {};
        client.post(forks, body).expect(201);
    }

    @Test
    void aSlowOperationIsAcceptedThenAwaitedAndHoldsUpNoOther() {
        String slowParent = client.create("{}");
        String operation;
        try (Gate gate = new Gate(
                host,
                request -> request instanceof CaptureRequest capture
                        && capture.getSandboxId().equals(slowParent))) {
            JsonNode accepted = client.post("/v1/sandboxes/" + slowParent + "/forks?wait=0", "{\"name\": \"slow\"}")
                    .expect(202);
            assertThat(accepted.toString())
                    .contains("\"kind\":\"fork\",\"state\":\"running\",\"sandboxes\":[],\"error\":null");
            operation = "/v1/operations/" + accepted.path("operation_id").asText();
            gate.awaitArrival();

            client.post("/v1/sandboxes/slow/forks", "").expectProblem(409, "conflict", "still being created");
            client.post("/v1/sandboxes/" + client.create("{}") + "/forks", "").expect(201);
            assertThat(client.get(operation + "?wait=0.05")
                            .expect(200)
                            .path("state")
                            .asText())
                    .isEqualTo("running");
        }
        JsonNode finished = client.get(operation + "?wait=60").expect(200);
        assertThat(finished.path("state").asText()).isEqualTo("succeeded");
        assertThat(finished.at("/sandboxes/0/name").asText()).isEqualTo("slow");
    }

    @Test
    void aChildDestroyedBeforeTheCommitStaysDeadAndTakesItsSiblings() {
        String parent = client.create("{}");
        AtomicInteger restores = new AtomicInteger();
        String operation;
        List<String> children;
        try (Gate gate =
                new Gate(host, request -> request instanceof RestoreRequest && restores.incrementAndGet() == 2)) {
            operation = client.post("/v1/sandboxes/" + parent + "/forks?wait=0", "{\"count\": 2}")
                    .expect(202)
                    .path("operation_id")
                    .asText();
            gate.awaitArrival();
            children = client.listIds("parent_id=" + parent);
            String restored = await().until(
                            () -> children.stream()
                                    .filter(host.restores::containsKey)
                                    .findFirst(),
                            Optional::isPresent)
                    .orElseThrow();
            client.delete("/v1/sandboxes/" + restored).expect(204);
        }

        assertThat(client.get("/v1/operations/" + operation + "?wait=60")
                        .expect(200)
                        .at("/error/detail")
                        .asText())
                .contains("destroyed before it was ready");
        assertThat(client.listIds("state=destroyed&parent_id=" + parent)).isEqualTo(children);
        await().until(() -> Collections.disjoint(host.sandboxes.keySet(), children));
    }

    @Test
    void aThousandForksArePagedOnceEach() {
        String parent = client.create("{}");
        List<String> made = client.post("/v1/sandboxes/" + parent + "/forks?wait=200", "{\"count\": 1000}")
                .expect(201)
                .findValuesAsText("sandbox_id");

        List<String> listed = new ArrayList<>();
        String cursor = "";
        for (int pages = 0; pages < 4; pages++) {
            JsonNode page = client.get("/v1/sandboxes?limit=250&parent_id=" + parent + cursor)
                    .expect(200);
            listed.addAll(page.findValuesAsText("sandbox_id"));
            assertThat(page.path("next_cursor").isNull()).isEqualTo(pages == 3);
            cursor = "&cursor=" + page.path("next_cursor").asText();
        }
        assertThat(listed).hasSize(1000).doesNotHaveDuplicates().containsExactlyInAnyOrderElementsOf(made);
    }
}
