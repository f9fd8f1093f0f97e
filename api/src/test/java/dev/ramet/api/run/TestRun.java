package dev.ramet.api.run;

import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.ramet.api.Reply;
import dev.ramet.api.Stack;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** One run, as a REST client sees it and as the fake host has it. A step's script is its key. */
record TestRun(Stack stack, String runId) {
    static TestRun start(Stack stack, String json) {
        return new TestRun(
                stack,
                stack.client.post("/v1/runs", json).expect(201).path("run_id").asText());
    }

    static String input(String key) {
        return "{\"key\": \"%s\", \"command\": \"%s\"}".formatted(key, key);
    }

    static String inputs(String... keys) {
        return Stream.of(keys).map(TestRun::input).collect(Collectors.joining(",", "[", "]"));
    }

    Reply post(String route, String json) {
        return stack.client.post(path() + route, json);
    }

    String path() {
        return "/v1/runs/" + runId;
    }

    JsonNode info() {
        return stack.client.get(path()).expect(200);
    }

    JsonNode ended() {
        return stack.client.get(path() + "?wait=90").expect(200);
    }

    JsonNode step(String key) {
        return post("/steps", input(key)).expect(200);
    }

    void stepAll(String... keys) {
        Stream.of(keys).forEach(this::step);
    }

    /** Returns once its command runs. */
    void begin(String key) {
        post("/steps?wait=0", input(key)).expect(202);
        await().atMost(Stack.PATIENCE).until(() -> log().contains(key));
    }

    /** One field of each step. */
    List<String> column(String field) {
        return stack.client
                .get(path() + "/steps")
                .expect(200)
                .path("steps")
                .valueStream()
                .map(step -> step.path(field).asText())
                .toList();
    }

    String sandboxId() {
        return info().path("sandbox_id").asText();
    }

    String vmId() {
        return stack.catalog().sandboxes().find(sandboxId()).orElseThrow().vmId();
    }

    List<String> log() {
        return ScriptedGuests.logOf(stack.host.guest(vmId()));
    }

    List<String> logAt(JsonNode stepOrRun) {
        return ScriptedGuests.logOf(
                stack.host.snapshots.get(stepOrRun.path("snapshot_id").asText()));
    }

    List<String> snapshotIds() {
        return stack.client
                .get("/v1/snapshots?sandbox_id=" + sandboxId())
                .expect(200)
                .findValuesAsText("snapshot_id");
    }
}
