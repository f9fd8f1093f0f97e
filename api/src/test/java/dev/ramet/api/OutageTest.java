package dev.ramet.api;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.ramet.proto.host.RestoreRequest;
import java.io.IOException;
import org.junit.jupiter.api.Test;

/** Stops and starts each process in turn, so it has a stack of its own. */
class OutageTest {
    @Test
    void apiStartsAloneAndOperationsOutliveEachProcess() throws IOException {
        try (Stack stack = new Stack()) {
            startOneByOne(stack);
            String parent = stack.client.create("{}");
            forkAcrossAHostRestart(stack, parent);
            forkAcrossAnApiRestart(stack, parent);
            forkAcrossATemporalRestart(stack, parent);
            pollWhileTemporalIsDown(stack, parent);
            destroyWhileTheHostIsDown(stack, parent);
            assertThat(stack.host.sandboxes).hasSize(4).containsOnlyKeys(stack.client.listIds("state=running"));
            await().atMost(Stack.PATIENCE).until(stack.host.captures::isEmpty);
        }
    }

    private static void startOneByOne(Stack stack) throws IOException {
        stack.startApi();
        assertThat(stack.as(null).get("/healthz").status()).isEqualTo(200);
        stack.as(null).get("/readyz").expectProblem(503, "unavailable", "Temporal and hostd");
        stack.client.post("/v1/sandboxes", "").expectProblem(503, "unavailable", "host is not answering");
        stack.temporal.start();
        stack.host.start();
        stack.awaitReady();
    }

    private static void forkAcrossAHostRestart(Stack stack, String parent) throws IOException {
        String operation;
        try (Gate gate = new Gate(stack.host, RestoreRequest.class::isInstance)) {
            operation = startFork(stack, parent);
            gate.awaitArrival();
            stack.host.close();
        }
        stack.host.start();
        assertSucceeds(stack, operation);
    }

    private static void forkAcrossAnApiRestart(Stack stack, String parent) {
        String operation;
        try (Gate gate = new Gate(stack.host, RestoreRequest.class::isInstance)) {
            operation = startFork(stack, parent);
            gate.awaitArrival();
            stack.stopApi();
        }
        stack.startApi();
        stack.awaitReady();
        assertSucceeds(stack, operation);
    }

    private static void forkAcrossATemporalRestart(Stack stack, String parent) throws IOException {
        String forks = "/v1/sandboxes/" + parent + "/forks";
        stack.temporal.close();
        stack.client
                .post(forks, "", "Idempotency-Key", "again")
                .expectProblem(503, "unavailable", "Temporal is not answering");
        stack.client
                .post("/v1/sandboxes/" + parent + "/exec", "{\"command\": \"true\"}")
                .expect(200);
        stack.temporal.start();
        stack.awaitReady();
        await().atMost(Stack.PATIENCE)
                .until(() ->
                        stack.client.post(forks, "", "Idempotency-Key", "again").status() == 201);
    }

    private static void pollWhileTemporalIsDown(Stack stack, String parent) throws IOException {
        String operation;
        try (Gate gate = new Gate(stack.host, RestoreRequest.class::isInstance)) {
            operation = startFork(stack, parent);
            gate.awaitArrival();
            stack.temporal.close();
            stack.client
                    .get("/v1/operations/" + operation)
                    .expectProblem(503, "unavailable", "Temporal is not answering");
            stack.temporal.start();
            stack.awaitReady();
        }
        await().atMost(Stack.PATIENCE)
                .until(() -> stack.client.get("/v1/operations/" + operation).status() == 200);
        assertSucceeds(stack, operation);
    }

    private static void destroyWhileTheHostIsDown(Stack stack, String sandbox) throws IOException {
        stack.host.close();
        String operation = stack.client
                .delete("/v1/sandboxes/" + sandbox + "?wait=0.5")
                .expect(202)
                .path("operation_id")
                .asText();
        assertThat(stack.client.sandbox(sandbox).path("state").asText()).isEqualTo("destroyed");
        stack.host.start();
        assertSucceeds(stack, operation);
    }

    private static String startFork(Stack stack, String parent) {
        return stack.client
                .post("/v1/sandboxes/" + parent + "/forks?wait=0", "")
                .expect(202)
                .path("operation_id")
                .asText();
    }

    private static void assertSucceeds(Stack stack, String operation) {
        JsonNode finished =
                stack.client.get("/v1/operations/" + operation + "?wait=90").expect(200);
        assertThat(finished.path("state").asText()).as(finished.toString()).isEqualTo("succeeded");
    }
}
