package dev.ramet.api.run;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.protobuf.ByteString;
import dev.ramet.api.Gate;
import dev.ramet.api.Reply;
import dev.ramet.api.SharedStack;
import dev.ramet.api.Stack;
import dev.ramet.proto.host.RestoreRequest;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Gatherers;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(SharedStack.class)
class RunRoutesTest {
    private Stack stack;
    private ScriptedGuests guests;

    @BeforeEach
    void scriptTheGuests(Stack shared) {
        stack = shared;
        guests = new ScriptedGuests(stack.host);
    }

    @Test
    void eachStepIsCheckpointedAndFinishLeavesOnlyTheCheckpoints() {
        TestRun run = TestRun.start(stack, "{\"labels\": {\"team\": \"a\"}}");
        assertThat(stack.client.listIds("label=ramet.run=" + run.runId() + "&label=team=a"))
                .containsExactly(run.sandboxId());

        JsonNode first = run.step("one");
        JsonNode second = run.step("fail");
        JsonNode finished = run.post("/finish", "").expect(200);

        assertThat(first.at("/result/stdout/base64").asText()).isEqualTo("b25l");
        assertThat(second.at("/result/exit_code").asInt()).isEqualTo(1);
        assertThat(run.logAt(first)).containsExactly("one");
        assertThat(run.logAt(finished)).containsExactly("one", "fail");
        assertThat(finished.path("state").asText()).isEqualTo("finished");
        assertThat(run.snapshotIds()).hasSize(4);
        assertThat(stack.host.vmsOf(run.sandboxId())).isEmpty();
        assertThat(run.step("one")).isEqualTo(first);
        run.post("/steps", TestRun.input("late")).expectProblem(409, "conflict", "asked to finish");
    }

    @Test
    void aKeyRunsOnceHoweverOftenItIsSent() {
        TestRun run = TestRun.start(stack, "{}");
        String input =
                "{\"key\": \"k\", \"command\": \"once\", \"metadata\": {\"b\": null, \"a\": [1.5, {\"c\": null}]}}";

        List<JsonNode> answers = IntStream.range(0, 10)
                .boxed()
                .gather(Gatherers.mapConcurrent(
                        10, _ -> run.post("/steps", input).expect(200)))
                .toList();

        assertThat(Set.copyOf(answers)).hasSize(1);
        assertThat(answers.getFirst().path("metadata")).hasToString("{\"a\":[1.5,{\"c\":null}],\"b\":null}");
        assertThat(guests.started).containsExactly("once");
        run.post("/steps", input.replace("1.5", "2")).expectProblem(409, "conflict", "other input");
    }

    @Test
    void aRunIdReattachesWithoutItsSourceAndAKeyIsForOneRequest() {
        String source = stack.client.create("{\"name\": \"run-source\"}");
        stack.host.guest(source).files.put("inherited", ByteString.EMPTY);
        String body = "{\"run_id\": \"again\", \"source\": \"run-source\"}";
        stack.client.post("/v1/runs", body, "Idempotency-Key", "again").expect(201);
        stack.client.delete("/v1/sandboxes/" + source).expect(204);

        stack.client.post("/v1/runs", body, "Idempotency-Key", "again").expect(201);
        stack.client.post("/v1/runs", body).expect(200);
        stack.client
                .post("/v1/runs", "{}", "Idempotency-Key", "again")
                .expectProblem(409, "conflict", "another request");
        assertThat(stack.host.guest(new TestRun(stack, "again").vmId()).files).containsKey("inherited");
    }

    @Test
    void aBatchIsQueuedWholeOrNotAtAllAndListsInPages() {
        TestRun run = TestRun.start(stack, "{\"steps\": " + TestRun.inputs("a", "b") + "}");
        run.post(
                        "/step-batches",
                        "{\"steps\": [%s, {\"key\": \"a\", \"command\": \"x\"}]}".formatted(TestRun.input("x")))
                .expectProblem(409, "conflict", "'a'");
        run.post("/step-batches", "{\"steps\": " + TestRun.inputs("b", "c") + "}")
                .expect(202);

        assertThat(run.logAt(run.post("/finish", "").expect(200))).containsExactly("a", "b", "c");
        String cursor = stack.client
                .get(run.path() + "/steps?limit=2")
                .expect(200)
                .path("next_cursor")
                .asText();
        JsonNode rest = stack.client.get(run.path() + "/steps?cursor=" + cursor).expect(200);
        assertThat(rest.findValuesAsText("key")).containsExactly("c");
        assertThat(rest.path("next_cursor").isNull()).isTrue();
    }

    @Test
    void runsAreListedInPagesAndByState() {
        List<String> ids = Stream.generate(() -> TestRun.start(stack, "{}").runId())
                .limit(2)
                .toList();

        List<String> listed = new ArrayList<>();
        for (String query = ""; query != null; ) {
            JsonNode page =
                    stack.client.get("/v1/runs?state=running&limit=1" + query).expect(200);
            listed.addAll(page.findValuesAsText("run_id"));
            query = page.path("next_cursor").isNull()
                    ? null
                    : "&cursor=" + page.path("next_cursor").asText();
        }

        assertThat(listed).doesNotHaveDuplicates().endsWith(ids.getFirst(), ids.getLast());
        assertThat(stack.client.get("/v1/runs?state=failed").expect(200).findValuesAsText("run_id"))
                .doesNotContainAnyElementsOf(ids);
    }

    @Test
    void retentionKeepsFailedStepsApartAndDeleteTakesTheRest() {
        TestRun run = TestRun.start(stack, "{\"keep_checkpoints\": 2}");
        run.stepAll("fail1", "fail2", "a", "fail3", "b", "c");

        List<String> ofSteps = run.column("snapshot_id");
        assertThat(ofSteps).map(id -> !id.equals("null")).containsExactly(false, true, false, true, true, true);
        await().atMost(Stack.PATIENCE).until(() -> run.snapshotIds().size() == 4);
        assertThat(ofSteps).containsAll(run.snapshotIds());

        stack.client.delete(run.path()).expectProblem(409, "conflict", "has not ended");
        run.post("/finish", "").expect(200);
        stack.client.delete(run.path()).expect(204);
        stack.client.delete(run.path()).expect(204);
        stack.client.get(run.path()).expectProblem(404, "not_found", run.runId());
        await().atMost(Stack.PATIENCE).until(() -> Collections.disjoint(stack.host.snapshots.keySet(), ofSteps));
        assertThat(TestRun.start(stack, "{\"run_id\": \"%s\"}".formatted(run.runId()))
                        .column("key"))
                .isEmpty();
    }

    @Test
    void largeOutputIsAnArtifact() {
        String stdin = "x".repeat(10_000);
        JsonNode step = TestRun.start(stack, "{}")
                .post("/steps", "{\"key\": \"k\", \"command\": [\"cat\"], \"stdin\": \"%s\"}".formatted(stdin))
                .expect(200);

        Reply output = stack.client.get(
                "/v1/artifacts/" + step.at("/result/stdout/artifact_id").asText());
        assertThat(output.body().toStringUtf8()).isEqualTo("cat" + stdin);
        assertThat(step.path("command")).hasToString("[\"cat\"]");
    }

    @Test
    void cancelStopsALongStepAndLeavesNothing() {
        Set<String> before = Set.copyOf(stack.host.snapshots.keySet());
        TestRun run = TestRun.start(stack, "{}");
        run.step("a");
        run.begin("hold");
        run.post("/steps?wait=0", TestRun.input("b")).expect(202);

        JsonNode cancelled = run.post("/cancel", "").expect(200);

        assertThat(cancelled.path("state").asText()).isEqualTo("cancelled");
        assertThat(cancelled.path("snapshot_id").isNull()).isTrue();
        assertThat(run.column("state")).containsExactly("done", "cancelled", "cancelled");
        assertThat(run.column("snapshot_id")).containsOnly("null");
        assertThat(stack.host.vmsOf(run.sandboxId())).isEmpty();
        assertThat(stack.host.snapshots.keySet()).isSubsetOf(before);
    }

    @Test
    void cancelDuringTheStartLeavesNothingOfWhatComesLate() {
        Set<String> before = Set.copyOf(stack.host.sandboxes.keySet());
        TestRun run = new TestRun(stack, "cut-short");
        try (Gate gate = new Gate(stack.host, RestoreRequest.class::isInstance)) {
            stack.client.post("/v1/runs?wait=0", "{\"run_id\": \"cut-short\"}").expect(202);
            gate.awaitArrival();

            assertThat(run.post("/cancel", "").expect(200).path("state").asText())
                    .isEqualTo("cancelled");
        }
        assertThat(stack.host.sandboxes.keySet()).isSubsetOf(before);
        assertThat(stack.client.listIds("label=ramet.run=cut-short")).isEmpty();
    }

    @Test
    void badInputIsRefusedByNameAndQueuesNothing() {
        TestRun run = TestRun.start(stack, "{}");
        Map.of(
                        "{\"run_id\": \"a/b\"}", "run_id:",
                        "{\"checkpoint_every\": 0}", "checkpoint_every:",
                        "{\"keep_checkpoints\": -1}", "keep_checkpoints:",
                        "{\"source\": \"x\", \"vcpus\": 1}", "source:",
                        "{\"template\": \"nothing\"}", "template:",
                        "{\"admitted\": {}}", "admitted: unknown field",
                        "{\"steps\": [{\"key\": \"a\"}]}", "steps.0.command:")
                .forEach((body, cause) ->
                        stack.client.post("/v1/runs", body).expectProblem(400, "invalid_request", cause));
        Map.of(
                        "\"key\": \"\"",
                        "key:",
                        "\"key\": \"k\", \"metadata\": 1",
                        "metadata:",
                        "\"key\": \"k\", \"metadata\": {\"a\": \"%s\"}".formatted("x".repeat(70_000)),
                        "metadata:",
                        "\"key\": \"k\", \"timeout\": 0",
                        "timeout:",
                        "\"key\": \"k\", \"files\": {\"a\": {\"artifact_id\": \"x\"}}",
                        "files 'a':")
                .forEach((fields, cause) -> run.post("/steps", "{\"command\": \"a\", " + fields + "}")
                        .expectProblem(400, "invalid_request", cause));
        stack.client.get(run.path() + "/steps?cursor=x").expectProblem(400, "invalid_request", "cursor:");
        stack.client.get(run.path() + "/step?key=k").expectProblem(404, "not_found", "no step 'k'");

        assertThat(run.info().path("step_count").asInt()).isZero();
    }

    @Test
    void onlyItsTenantsKeysReachARun() {
        TestRun run = TestRun.start(stack, "{}");
        String stranger = "ramet_" + "d4".repeat(24);
        stack.catalog().tenants().registerApiKey("runless", "test", stranger);

        stack.as(stranger).post(run.path() + "/cancel", "").expectProblem(404, "not_found", run.runId());
        assertThat(stack.as(stranger).get("/v1/runs").expect(200).path("runs")).isEmpty();
        stack.as(stack.client.sandbox(run.sandboxId()).path("token").asText())
                .get(run.path())
                .expect(403);
    }
}
