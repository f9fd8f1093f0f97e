package dev.ramet.api.run;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.protobuf.ByteString;
import dev.ramet.activities.run.RunWorker;
import dev.ramet.activities.run.Runs;
import dev.ramet.api.SharedStack;
import dev.ramet.api.Stack;
import dev.ramet.proto.host.CallGuestRequest;
import dev.ramet.proto.host.ReserveRequest;
import dev.ramet.proto.host.RestoreRequest;
import dev.ramet.proto.host.SaveSnapshotRequest;
import dev.ramet.workflows.run.RunActivities.RunRef;
import io.grpc.Status;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(SharedStack.class)
class RunRecoveryTest {
    private Stack stack;
    private ScriptedGuests guests;

    @BeforeEach
    void giveTheGuestsEffects(Stack shared) {
        stack = shared;
        guests = new ScriptedGuests(stack.host);
    }

    @Test
    void aDeathBetweenACommandAndItsCheckpointRunsItAgainInTheSameSandbox() {
        TestRun run = TestRun.start(stack, "{}");
        String sandboxId = run.sandboxId();
        run.step("a");
        once(SaveSnapshotRequest.class, save -> guests.kill(save.getSandboxId()));

        assertThat(run.logAt(run.step("b"))).containsExactly("a", "b");
        assertThat(guests.started).containsExactly("a", "b", "b");
        assertThat(run.column("attempts")).containsExactly("1", "2");
        assertThat(run.info().path("recoveries").asInt()).isEqualTo(1);
        assertThat(run.sandboxId()).isEqualTo(sandboxId);
    }

    @Test
    void aSparseRunRepeatsItsStepsInOrderThroughASecondDeath() {
        TestRun run = TestRun.start(stack, "{\"checkpoint_every\": 10}");
        run.stepAll("a", "fail");
        run.post("/steps", "{\"key\": \"b\", \"command\": \"b\", \"files\": {\"f\": \"text\"}}")
                .expect(200);
        run.step("c");
        guests.onStart = (script, vmId) -> {
            if (script.equals("c") && Collections.frequency(guests.started, "c") == 2) {
                guests.kill(vmId);
            }
        };

        guests.kill(run.vmId());
        await().atMost(Stack.PATIENCE).until(() -> Collections.frequency(guests.started, "c") == 3);
        run.step("d");

        assertThat(run.log()).containsExactly("a", "fail", "b", "c", "d");
        assertThat(stack.host.guest(run.vmId()).files).containsEntry("f", ByteString.copyFromUtf8("text"));
        assertThat(run.column("attempts")).containsExactly("1", "1", "3", "3", "1");
    }

    @Test
    void aStepThatKillsEveryVmIsAnErrorAndLeavesNoTrace() {
        TestRun run = TestRun.start(stack, "{}");
        guests.onStart = (script, vmId) -> {
            if (script.equals("killer")) {
                guests.kill(vmId);
            }
        };

        JsonNode killer = run.step("killer");

        assertThat(killer.at("/error/code").asText()).isEqualTo("sandbox_failed");
        assertThat(killer.path("attempts").asInt()).isEqualTo(10);
        assertThat(run.logAt(run.step("after"))).containsExactly("after");
    }

    @Test
    void aTimeoutStandsUnlessTheDiskStalledDuringItsStep() {
        TestRun run = TestRun.start(stack, "{}");
        String vmId = run.vmId();
        stack.host.setDiskStallAge(vmId, Duration.ofHours(1));
        assertThat(run.step("late").at("/result/timed_out").asBoolean()).isTrue();

        // The stall is over before the try that sees the exit begins.
        AtomicInteger tries = new AtomicInteger();
        AtomicLong stallNanos = new AtomicLong();
        guests.before = request -> {
            if (request instanceof CallGuestRequest call && call.getRequest().hasStartProcess()) {
                stallNanos.compareAndSet(0, System.nanoTime());
                if (tries.incrementAndGet() == 2) {
                    stack.host.setDiskStallAge(vmId, Duration.ofNanos(System.nanoTime() - stallNanos.get()));
                    guests.released = true;
                }
            }
        };

        assertThat(run.logAt(run.step("hold-late"))).containsExactly("late", "hold-late");
        assertThat(run.column("attempts")).containsExactly("1", "2");
        assertThat(stack.host.vmsOf(run.sandboxId())).hasSize(1).doesNotContain(vmId);
    }

    @Test
    void aStepThatCannotStartIsAnErrorAndTheRunGoesOn() {
        TestRun run = TestRun.start(stack, "{}");

        JsonNode refused = run.post("/steps", "{\"key\": \"k\", \"command\": \"k\", \"cwd\": \"/missing\"}")
                .expect(200);

        assertThat(refused.path("state").asText()).isEqualTo("error");
        assertThat(refused.at("/error/detail").asText()).contains("/missing");
        assertThat(run.logAt(run.step("after"))).containsExactly("after");
    }

    @Test
    void aRefusalStandsOnceItsCheckpointMayExist() {
        TestRun run = TestRun.start(stack, "{}");
        guests.full = true;
        once(SaveSnapshotRequest.class, _ -> {
            guests.full = false;
            throw Status.UNAVAILABLE.asRuntimeException();
        });

        JsonNode refused = run.step("refused");

        assertThat(refused.at("/error/code").asText()).isEqualTo("sandbox_full");
        assertThat(run.logAt(refused)).isEmpty();
        assertThat(run.logAt(run.step("after"))).containsExactly("after");
    }

    @Test
    void recoveryFallsBackPastDeletedAndDamagedCheckpoints() {
        TestRun run = TestRun.start(stack, "{}");
        run.stepAll("a", "b", "c");
        List<String> checkpoints = run.column("snapshot_id");
        stack.client.delete("/v1/snapshots/" + checkpoints.get(2)).expect(204);
        assertThat(run.column("snapshot_id")).endsWith("null");
        damage(checkpoints.get(1)::equals);

        guests.kill(run.vmId());

        assertThat(run.logAt(run.step("d"))).containsExactly("a", "b", "c", "d");
        assertThat(run.column("attempts")).startsWith("1", "2", "2");
    }

    @Test
    void withNoGoodCheckpointTheRunFailsWithTheReason() {
        TestRun run = TestRun.start(stack, "{}");
        damage(_ -> true);
        guests.kill(run.vmId());

        JsonNode failed = run.ended();

        assertThat(failed.at("/error/code").asText()).isEqualTo("snapshot_unusable");
        assertThat(failed.at("/error/detail").asText()).contains("a chunk is corrupt");
        assertThat(stack.host.vmsOf(run.sandboxId())).isEmpty();
    }

    @Test
    void aDeathBeforeTheFirstCheckpointStartsOver() {
        once(SaveSnapshotRequest.class, save -> guests.kill(save.getSandboxId()));

        TestRun run = TestRun.start(stack, "{}");

        assertThat(stack.client.listIds("label=ramet.run=" + run.runId())).containsExactly(run.sandboxId());
        assertThat(run.logAt(run.step("a"))).containsExactly("a");
    }

    @Test
    void aFullHostFailsAStartButIsRiddenOutAfterIt() {
        TestRun run = TestRun.start(stack, "{}");
        AtomicInteger refusals = new AtomicInteger();
        guests.before = request -> {
            if (request instanceof ReserveRequest
                    || (request instanceof SaveSnapshotRequest && refusals.incrementAndGet() <= 3)) {
                throw Status.RESOURCE_EXHAUSTED.withDescription("it is full").asRuntimeException();
            }
        };

        assertThat(run.logAt(run.step("a"))).containsExactly("a");
        assertThat(guests.started).containsExactly("a");
        stack.client
                .post("/v1/runs", "{\"capacity_timeout\": 0.2}")
                .expectProblem(503, "capacity_exceeded", "it is full");
    }

    @Test
    void aLongStepSurvivesAPauseAndARestartOfApi() {
        TestRun run = TestRun.start(stack, "{}");
        String pause = "/v1/sandboxes/" + run.sandboxId() + "/pause";
        stack.client.post(pause, "").expect(200);
        run.begin("hold");
        stack.client.post(pause, "").expect(200);
        stack.stopApi();
        stack.startApi();
        stack.awaitReady();
        guests.released = true;

        assertThat(run.step("hold").path("attempts").asInt()).isEqualTo(1);
        assertThat(guests.started).containsExactly("hold");
    }

    @Test
    void aRollbackByTheUserStartsTheStepUnderWayAgain() {
        TestRun run = TestRun.start(stack, "{}");
        String start = run.info().path("snapshot_id").asText();
        run.step("a");
        run.begin("hold");

        stack.client
                .post(
                        "/v1/sandboxes/%s/rollback".formatted(run.sandboxId()),
                        "{\"snapshot_id\": \"%s\"}".formatted(start))
                .expect(200);
        guests.released = true;

        assertThat(run.logAt(run.step("hold"))).containsExactly("hold");
        assertThat(run.info().path("recoveries").asInt()).isZero();
    }

    @Test
    void destroyingItsSandboxFailsTheRunAndKeepsTheCheckpoints() {
        TestRun run = TestRun.start(stack, "{}");
        run.step("a");
        stack.client.delete("/v1/sandboxes/" + run.sandboxId()).expect(204);

        JsonNode failed = run.ended();

        assertThat(failed.at("/error/detail").asText()).contains("was destroyed");
        assertThat(run.logAt(failed)).containsExactly("a");
    }

    @Test
    void aLateRepeatOfAnActivityChangesNothing() {
        TestRun run = TestRun.start(stack, "{}");
        RunRef reference = new RunRef(
                "default",
                stack.bean(Runs.class).get("default", run.runId()).owner().ownerId());
        run.begin("hold");
        CompletableFuture<Void> held = new CompletableFuture<>();
        CompletableFuture<Void> overtaken = new CompletableFuture<>();
        Predicate<Object> startsAProcess = request ->
                request instanceof CallGuestRequest call && call.getRequest().hasStartProcess();
        guests.before = request -> {
            if (startsAProcess.test(request) && held.complete(null)) {
                overtaken.join();
            }
        };
        CompletableFuture<?> late =
                CompletableFuture.runAsync(() -> stack.bean(RunWorker.class).awaitRunStep(reference));
        held.join();

        guests.kill(run.vmId());
        guests.released = true;
        run.stepAll("hold", "after");
        overtaken.complete(null);
        await().atMost(Stack.PATIENCE).until(late::isDone);

        assertThat(run.logAt(run.post("/finish", "").expect(200))).containsExactly("hold", "after");
        assertThat(run.info().path("recoveries").asInt()).isEqualTo(1);
        assertThat(run.snapshotIds()).hasSize(4);
    }

    private <T> void once(Class<T> kind, Consumer<T> mishap) {
        AtomicBoolean happened = new AtomicBoolean();
        guests.before = request -> {
            if (kind.isInstance(request) && !happened.getAndSet(true)) {
                mishap.accept(kind.cast(request));
            }
        };
    }

    private void damage(Predicate<String> snapshotIds) {
        guests.before = request -> {
            if (request instanceof RestoreRequest restore && snapshotIds.test(restore.getSnapshotId())) {
                throw Status.DATA_LOSS.withDescription("a chunk is corrupt").asRuntimeException();
            }
        };
    }
}
