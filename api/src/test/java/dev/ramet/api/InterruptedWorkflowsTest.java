package dev.ramet.api;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.ramet.activities.catalog.Operation;
import dev.ramet.activities.identity.Ids;
import dev.ramet.activities.worker.TemporalWorker;
import dev.ramet.proto.host.CaptureRequest;
import dev.ramet.proto.host.DestroyRequest;
import dev.ramet.proto.host.ReleaseCaptureRequest;
import dev.ramet.proto.host.RestoreRequest;
import dev.ramet.proto.host.SandboxStatus;
import dev.ramet.proto.host.SaveSnapshotRequest;
import io.grpc.Status;
import io.temporal.client.WorkflowStub;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What is left of a workflow that is terminated or cancelled. Nothing here reads an unfinished operation by REST. */
@ExtendWith(SharedStack.class)
class InterruptedWorkflowsTest {
    private final Stack stack;
    private final Client client;
    private final FakeHost host;

    InterruptedWorkflowsTest(Stack stack) {
        this.stack = stack;
        client = stack.client;
        host = stack.host;
    }

    @ParameterizedTest
    @ValueSource(strings = {"pause", "snapshots"})
    void aTerminatedSaveIsUndone(String route) {
        String id = client.create("{}");
        try (Gate gate = Gate.afterEffect(host, SaveSnapshotRequest.class::isInstance)) {
            String operation = client.begin("/v1/sandboxes/" + id + "/" + route, "");
            gate.awaitArrival();

            workflowOf(operation).terminate("a test");

            await().atMost(Stack.PATIENCE)
                    .until(() -> !host.snapshots.containsKey(read(operation).ownSnapshotId()));
            assertThat(read(operation).state()).isEqualTo(Operation.State.FAILED);
        }
        assertThat(client.stateOf(id)).isEqualTo("running");
        client.act(id, "pause", "").expect(200);
    }

    @Test
    void aTerminatedResumeGoesBackToPaused() {
        String id = client.create("{}");
        client.act(id, "pause", "").expect(200);
        try (Gate gate = Gate.afterEffect(host, RestoreRequest.class::isInstance)) {
            String operation = client.begin("/v1/sandboxes/" + id + "/resume", "");
            gate.awaitArrival();
            assertThat(client.stateOf(id)).isEqualTo("resuming");

            workflowOf(operation).terminate("a test");

            await().atMost(Stack.PATIENCE).until(() -> host.vmsOf(id).isEmpty());
            assertThat(client.stateOf(id)).isEqualTo("paused");
        }
        client.act(id, "resume", "").expect(200);
    }

    @Test
    void aPauseTerminatedAfterItsCommitIsFinished() {
        String id = client.create("{}");
        host.refuse(DestroyRequest.class, Status.UNAVAILABLE);
        String operation = client.begin("/v1/sandboxes/" + id + "/pause", "");
        await().atMost(Stack.PATIENCE).until(() -> read(operation).effective());

        workflowOf(operation).terminate("a test");
        host.before = _ -> {};

        await().atMost(Stack.PATIENCE).until(() -> read(operation).state() == Operation.State.SUCCEEDED);
        assertThat(host.vmsOf(id)).isEmpty();
        assertThat(client.stateOf(id)).isEqualTo("paused");
    }

    @Test
    void theSweepTakesWhatTheCatalogHasGivenUpAndNothingElse() {
        String id = client.create("{}");
        String kept = client.snapshot(id);
        String deleted = client.snapshot(id);
        String stranger = "sn" + "a".repeat(20);
        client.delete("/v1/snapshots/" + deleted).expect(204);
        host.snapshots.put(stranger, new FakeGuest());
        host.captures.add("stranger");
        host.refuse(ReleaseCaptureRequest.class, Status.UNAVAILABLE);
        String fork;
        try (var _ = Gate.afterEffect(host, CaptureRequest.class::isInstance)) {
            fork = client.begin("/v1/sandboxes/" + id + "/forks", "");
        }
        await().atMost(Stack.PATIENCE).until(() -> read(fork).finished());
        workflowOf(fork).terminate("a test");
        assertThat(host.captures).contains(Ids.capture("default", fork));
        host.snapshots.put(deleted, new FakeGuest());

        host.before = _ -> {};

        await().atMost(Stack.PATIENCE).until(() -> host.captures.size() == 1 && !host.snapshots.containsKey(deleted));
        assertThat(host.captures.remove("stranger")).isTrue();
        assertThat(host.snapshots).containsKeys(kept, stranger);
    }

    @Test
    void aCancelledPauseThaws() {
        String id = client.create("{}");
        host.after = request -> {
            if (request instanceof SaveSnapshotRequest) {
                throw Status.UNAVAILABLE.asRuntimeException();
            }
        };
        String operation = client.begin("/v1/sandboxes/" + id + "/pause", "");
        await().atMost(Stack.PATIENCE).until(() -> host.sandboxes.get(id).getState() == SandboxStatus.State.FROZEN);

        workflowOf(operation).cancel();

        await().atMost(Stack.PATIENCE).until(() -> host.sandboxes.get(id).getState() == SandboxStatus.State.RUNNING);
        assertThat(client.outcomeOf(operation).at("/error/detail").asText()).contains("cancelled");
        assertThat(client.stateOf(id)).isEqualTo("running");
    }

    private Operation read(String operationId) {
        return stack.catalog().operations().get("default", operationId);
    }

    private WorkflowStub workflowOf(String operationId) {
        return stack.bean(TemporalWorker.class).join(read(operationId).workflowId());
    }
}
