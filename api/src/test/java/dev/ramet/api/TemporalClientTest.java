package dev.ramet.api;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.ramet.activities.admission.Admission;
import dev.ramet.activities.catalog.Ticket;
import dev.ramet.proto.host.ReleaseCaptureRequest;
import dev.ramet.proto.host.ReserveRequest;
import dev.ramet.proto.host.RestoreRequest;
import dev.ramet.workflows.sandbox.ForkSandbox;
import io.grpc.Status;
import io.temporal.api.enums.v1.EventType;
import io.temporal.api.history.v1.HistoryEvent;
import io.temporal.client.WorkflowClient;
import io.temporal.client.WorkflowFailedException;
import io.temporal.client.WorkflowOptions;
import io.temporal.client.WorkflowStub;
import io.temporal.common.WorkflowExecutionHistory;
import io.temporal.failure.ApplicationFailure;
import io.temporal.failure.CanceledFailure;
import io.temporal.serviceclient.WorkflowServiceStubs;
import io.temporal.serviceclient.WorkflowServiceStubsOptions;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a harness sees, with a plain Temporal client and nothing of Ramet's. */
@ExtendWith(SharedStack.class)
class TemporalClientTest {
    private final Stack stack;
    private final WorkflowServiceStubs service;
    private final WorkflowClient temporal;

    TemporalClientTest(Stack stack) {
        this.stack = stack;
        service = WorkflowServiceStubs.newServiceStubs(WorkflowServiceStubsOptions.newBuilder()
                .setTarget(stack.temporal.address())
                .build());
        temporal = WorkflowClient.newInstance(service);
    }

    @AfterEach
    void disconnect() {
        service.shutdownNow();
    }

    @Test
    void workflowsStartByNameWithPlainJson() {
        JsonNode created = run("ramet.CreateSandbox", "direct-create", Map.of("name", "direct", "memory_mib", 256));
        JsonNode forked = run("ramet.ForkSandbox", "direct-fork", Map.of("sandbox", "direct", "count", 2));
        JsonNode destroyed = run("ramet.DestroySandbox", "direct-destroy", Map.of("sandbox", "direct"));

        assertThat(destroyed.path("sandbox_id").asText())
                .isEqualTo(created.path("sandbox_id").asText());
        assertThat(forked.path("sandbox_ids"))
                .hasSize(2)
                .allSatisfy(id -> assertThat(stack.client
                                .sandbox(id.asText())
                                .path("memory_mib")
                                .asInt())
                        .isEqualTo(256));
        assertThat(run("ramet.ForkSandbox", "direct-fork", Map.of("sandbox", "direct", "count", 2)))
                .isEqualTo(forked);
        assertThat(stack.client
                        .get("/v1/operations/" + forked.path("operation_id").asText())
                        .expect(200)
                        .path("sandboxes"))
                .hasSize(2);
    }

    @Test
    void snapshotWorkflowsStartByNameWithPlainJson() {
        String id = stack.client.create("{}");
        Map<String, String> sandbox = Map.of("sandbox", id);

        String snapshot = run("ramet.SnapshotSandbox", "direct-snapshot", sandbox)
                .path("snapshot_id")
                .asText();
        assertThat(run("ramet.PauseSandbox", "direct-pause", sandbox)
                        .path("sandbox_id")
                        .asText())
                .isEqualTo(id);
        assertThat(stack.host.vmsOf(id)).isEmpty();
        run("ramet.ResumeSandbox", "direct-resume", sandbox);
        run("ramet.RollbackSandbox", "direct-rollback", Map.of("sandbox", id, "snapshot_id", snapshot));
        assertThat(stack.host.vmsOf(id)).containsExactly(id + "v2");
        assertThat(run("ramet.RestoreSnapshot", "direct-restore", Map.of("snapshot_id", snapshot, "count", 2))
                        .path("sandbox_ids"))
                .hasSize(2);
        run("ramet.DeleteSnapshot", "direct-delete", Map.of("snapshot_id", snapshot));

        assertThat(stack.host.snapshots).doesNotContainKey(snapshot);
        assertThat(run("ramet.SnapshotSandbox", "direct-snapshot", sandbox)
                        .path("snapshot_id")
                        .asText())
                .isEqualTo(snapshot);
    }

    @Test
    void aDirectStartObeysAdmission() {
        assertRefused("invalid_request", "count: must be from 1", Map.of("sandbox", "x", "count", 0));
        assertRefused("invalid_request", "count: must be an integer", Map.of("sandbox", "x", "count", "2"));
        assertRefused("invalid_request", "no tenant 'nobody'", Map.of("sandbox", "x", "tenant_id", "nobody"));
        assertRefused("invalid_request", "must be a JSON object", "text");
        assertRefused("invalid_request", "sandbox: must not be missing");
        assertRefused("sandbox_not_found", "'x'", Map.of("sandbox", "x"));
    }

    @ParameterizedTest
    @CsvSource({"Create, ingress", "Fork, idempotencyKey", "Destroy, force", "Pause, unknown_fields"})
    void anUnknownFieldIsRefusedByNameInAdmission(String verb, String field) {
        String workflowId = "direct-unknown-" + field;

        assertThatThrownBy(() -> run("ramet." + verb + "Sandbox", workflowId, Map.of(field, Map.of("a", 1))))
                .cause()
                .hasMessageContaining(field + ": unknown field")
                .hasMessageContaining("invalid_request");
        assertThat(temporal.fetchHistory(workflowId).getEvents())
                .as("it was decoded, and the admitting activity ran")
                .extracting(HistoryEvent::getEventType)
                .contains(EventType.EVENT_TYPE_MARKER_RECORDED);
    }

    @Test
    void aTerminatedForkReadsAsFailedAndLeavesNothing() {
        String parent = stack.client.create("{}");
        try (Gate gate = new Gate(stack.host, RestoreRequest.class::isInstance)) {
            WorkflowStub workflow = start("ramet.ForkSandbox", "direct-terminate", Map.of("sandbox", parent));
            gate.awaitArrival();
            String child = stack.client.listIds("parent_id=" + parent).getFirst();
            String operation = "/v1/operations/"
                    + stack.client
                            .post(
                                    "/v1/sandboxes/" + parent + "/forks?wait=0",
                                    "",
                                    "Idempotency-Key",
                                    "direct-terminate")
                            .expect(202)
                            .path("operation_id")
                            .asText();
            assertThat(stack.client.get(operation).expect(200).path("state").asText())
                    .isEqualTo("running");

            workflow.terminate("a test");

            JsonNode ended = stack.client.get(operation).expect(200);
            assertThat(ended.path("state").asText()).isEqualTo("failed");
            assertThat(ended.at("/error/detail").asText()).contains("without an outcome");
            assertThat(stack.client.sandbox(child).path("state").asText()).isEqualTo("destroyed");
            await().atMost(Stack.PATIENCE)
                    .until(() -> stack.host.captures.isEmpty() && !stack.host.sandboxes.containsKey(child));
        }
    }

    @Test
    void cancellingAWaitForRoomUndoesTheCreate() {
        stack.host.before = request -> {
            if (request instanceof ReserveRequest) {
                throw Status.RESOURCE_EXHAUSTED.asRuntimeException();
            }
        };
        WorkflowStub workflow =
                start("ramet.CreateSandbox", "direct-cancel", Map.of("labels", Map.of("test", "cancel")));
        await().atMost(Stack.PATIENCE)
                .until(() -> !stack.client.listIds("label=test=cancel").isEmpty());

        workflow.cancel();

        assertThatThrownBy(() -> workflow.getResult(JsonNode.class)).hasCauseInstanceOf(CanceledFailure.class);
        assertThat(stack.client.listIds("label=test=cancel")).isEmpty();
    }

    @Test
    void aCancellationThatArrivesDuringTheLastStepsLeavesTheCommittedForkAlone() {
        String parent = stack.client.create("{}");
        WorkflowStub workflow;
        try (Gate gate = new Gate(stack.host, ReleaseCaptureRequest.class::isInstance)) {
            workflow = start("ramet.ForkSandbox", "direct-late-cancel", Map.of("sandbox", parent));
            gate.awaitArrival();
            workflow.cancel();
        }

        // The Java SDK closes it as cancelled whatever it returns. The same key tells what happened.
        assertThatThrownBy(() -> workflow.getResult(JsonNode.class)).hasCauseInstanceOf(CanceledFailure.class);
        String child = run("ramet.ForkSandbox", "direct-late-cancel", Map.of("sandbox", parent))
                .at("/sandbox_ids/0")
                .asText();
        assertThat(stack.client.listIds("parent_id=" + parent)).containsExactly(child);
        assertThat(stack.client.sandbox(child).path("state").asText()).isEqualTo("running");
        assertThat(stack.host.sandboxes).containsKey(child);
    }

    @Test
    void aForkByRestStartsEagerlyAndItsHistoryHoldsNoTokenOrInheritedVariable() {
        String parent = stack.client.create("{\"env\": {\"INHERITED\": \"parents-value\"}}");
        JsonNode child = stack.client
                .post("/v1/sandboxes/" + parent + "/forks", "", "Idempotency-Key", "eager")
                .expect(201)
                .at("/sandboxes/0");
        var sameRequest = new ForkSandbox.Request(
                null, "eager", parent, null, null, null, null, null, null, null, null, null, null, null, null,
                Map.of());
        Ticket ticket =
                stack.bean(Admission.class).propose(sameRequest, "unused").ticket();
        String workflowId =
                stack.catalog().operations().findByKey(ticket).orElseThrow().workflowId();
        temporal.newUntypedWorkflowStub(workflowId).getResult(JsonNode.class);

        WorkflowExecutionHistory history = temporal.fetchHistory(workflowId);

        assertThat(workflowId).startsWith("default/fork/");
        assertThat(history.getEvents()
                        .getFirst()
                        .getWorkflowExecutionStartedEventAttributes()
                        .getEagerExecutionAccepted())
                .isTrue();
        assertThat(history.getEvents())
                .extracting(HistoryEvent::getEventType)
                .doesNotContain(EventType.EVENT_TYPE_ACTIVITY_TASK_SCHEDULED);
        assertThat(history.getHistory().toString())
                .contains(child.path("sandbox_id").asText())
                .doesNotContain(child.path("token").asText(), "parents-value");
    }

    private void assertRefused(String code, String cause, Object... input) {
        WorkflowFailedException failed = catchThrowableOfType(
                WorkflowFailedException.class, () -> run("ramet.ForkSandbox", "direct-refused", input));
        assertThat(failed.getCause()).isInstanceOfSatisfying(ApplicationFailure.class, failure -> {
            assertThat(failure.getType()).isEqualTo(code);
            assertThat(failure.getOriginalMessage()).contains(cause);
        });
    }

    private JsonNode run(String type, String workflowId, Object... input) {
        return start(type, workflowId, input).getResult(JsonNode.class);
    }

    private WorkflowStub start(String type, String workflowId, Object... input) {
        WorkflowStub workflow = temporal.newUntypedWorkflowStub(
                type,
                WorkflowOptions.newBuilder()
                        .setTaskQueue("ramet")
                        .setWorkflowId(workflowId)
                        .build());
        workflow.start(input);
        return workflow;
    }
}
