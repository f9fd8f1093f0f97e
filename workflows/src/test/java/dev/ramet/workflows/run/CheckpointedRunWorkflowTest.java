package dev.ramet.workflows.run;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.ramet.workflows.Problem;
import dev.ramet.workflows.ProblemCode;
import dev.ramet.workflows.RametWorkflows;
import dev.ramet.workflows.run.CheckpointedRun.StepOutcome;
import io.temporal.client.WorkflowNotFoundException;
import io.temporal.client.WorkflowOptions;
import io.temporal.client.WorkflowStub;
import io.temporal.client.WorkflowUpdateHandle;
import io.temporal.client.WorkflowUpdateStage;
import io.temporal.common.WorkflowExecutionHistory;
import io.temporal.failure.ApplicationFailure;
import io.temporal.failure.CanceledFailure;
import io.temporal.testing.TestWorkflowEnvironment;
import io.temporal.testing.WorkflowReplayer;
import io.temporal.worker.Worker;
import io.temporal.worker.WorkerOptions;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CheckpointedRunWorkflowTest {
    private static final Duration PATIENCE = Duration.ofMinutes(1);

    private final TestWorkflowEnvironment temporal = TestWorkflowEnvironment.newInstance();
    private final FakeRunActivities fake = new FakeRunActivities();
    private final CompletableFuture<Void> released = new CompletableFuture<>();

    @BeforeEach
    void startWorker() {
        Worker worker = temporal.newWorker(
                RametWorkflows.TASK_QUEUE,
                WorkerOptions.newBuilder()
                        .setDefaultDeadlockDetectionTimeout(PATIENCE.toMillis())
                        .build());
        RunWorkflowTypes.register(worker);
        worker.registerActivitiesImplementations(fake);
        temporal.start();
    }

    @AfterEach
    void stopWorker() {
        released.complete(null);
        temporal.close();
    }

    @Test
    void aListIsRunSealedAndClosed() throws Exception {
        assertThat(startList(2).getResult(CheckpointedRun.Result.class))
                .isEqualTo(new CheckpointedRun.Result("run", "last", 2, 0));

        assertThat(fake.calls).containsExactly("admit", "try", "start", "try", "try", "seal", "close");
        WorkflowReplayer.replayWorkflowExecution(latestHistory(), CheckpointedRunWorkflow.class);
    }

    @Test
    void aLongListIsCutIntoSmallHistoriesAndAdmittedOnce() {
        assertThat(startList(260).getResult(CheckpointedRun.Result.class).stepCount())
                .isEqualTo(260);

        assertThat(fake.calls).containsOnlyOnce("admit", "start", "seal");
        assertThat(latestHistory().getEvents()).hasSizeLessThan(100);
    }

    @Test
    void noWakeUpIsLostAcrossHistories() {
        WorkflowStub run = start(Map.of());

        for (int index = 0; index < 260; index++) {
            String key = "step" + index;
            fake.queue(key);
            untilDelivered().untilAsserted(() -> run.signal(CheckpointedRun.WAKE));
            await().atMost(PATIENCE)
                    .pollInSameThread()
                    .pollInterval(Duration.ofMillis(1))
                    .until(() -> fake.doneKeys().contains(key));
        }

        assertThat(latestHistory()
                        .getEvents()
                        .getFirst()
                        .getWorkflowExecutionStartedEventAttributes()
                        .getContinuedExecutionRunId())
                .isNotEmpty();
    }

    @Test
    void updatesAreQueuedInOrderAndBeforeAFinishThatFollowsThem() {
        WorkflowStub run = start(Map.of());
        List<WorkflowUpdateHandle<StepOutcome>> updates =
                Stream.of("a", "b", "c", "a").map(key -> send(run, key)).toList();
        run.signal(CheckpointedRun.FINISH);

        assertThat(updates).map(update -> update.getResult().exitCode()).containsExactly(0, 1, 2, 0);
        assertThat(run.getResult(CheckpointedRun.Result.class).stepCount()).isEqualTo(3);
        assertThat(fake.calls.indexOf("finish")).isGreaterThan(fake.calls.lastIndexOf("submit"));
    }

    @Test
    void anUpdateBehindALongQueueIsAnsweredSoThatTheHistoryCanEnd() {
        fake.before = call -> {
            if (call.equals("start")) {
                released.join();
            }
        };
        WorkflowStub run = start(Map.of("steps", steps(1010)));
        WorkflowUpdateHandle<StepOutcome> update = send(run, "last");
        await().atMost(PATIENCE).until(() -> fake.calls.contains("submit"));
        released.complete(null);

        assertThat(update.getResult().state()).isEqualTo("queued");
        assertThat(send(run, "last").getResult().exitCode()).isEqualTo(1010);
    }

    @Test
    void aRefusedStepFailsItsUpdateAndNotTheRun() {
        WorkflowStub run = start(Map.of());
        fake.before = failing("submit", ProblemCode.CONFLICT, 1);

        assertThatThrownBy(() -> send(run, "a").getResult())
                .cause()
                .isInstanceOfSatisfying(
                        ApplicationFailure.class,
                        cause -> assertThat(cause.getType()).isEqualTo("conflict"));
        assertThat(send(run, "b").getResult().state()).isEqualTo("done");
    }

    @Test
    void anOutageOfAnyLengthAddsNoHistory() {
        fake.stepsAreLong = true;
        fake.before = failing("await", ProblemCode.UNAVAILABLE, 100);

        assertThat(startList(1).getResult(CheckpointedRun.Result.class).stepCount())
                .isEqualTo(1);
        assertThat(Collections.frequency(fake.calls, "await")).isEqualTo(101);
        assertThat(latestHistory().getEvents()).hasSizeLessThan(40);
    }

    @Test
    void aLostVmIsRecoveredBeforeTheNextStep() {
        WorkflowStub run = start(Map.of());
        send(run, "a").getResult();
        fake.loseVm();

        assertThat(send(run, "b").getResult().state()).isEqualTo("done");
        assertThat(fake.calls).containsSubsequence("submit", "submit", "recover", "try");
    }

    @Test
    void aFaultThatLastsFailsTheRunWithItsCause() {
        fake.before = failing("seal", ProblemCode.INTERNAL, Integer.MAX_VALUE);

        assertThatThrownBy(() -> startList(0).getResult(Object.class)).cause().hasMessageContaining("planted");
        assertThat(Collections.frequency(fake.calls, "seal")).isEqualTo(RunWork.MAX_FAULTS);
        assertThat(fake.calls).endsWith("fail", "close");
    }

    @Test
    void aRefusedRunDoesNothingElse() {
        fake.before = failing("admit", ProblemCode.INVALID_REQUEST, 1);

        assertThatThrownBy(() -> startList(1).getResult(Object.class))
                .cause()
                .isInstanceOfSatisfying(
                        ApplicationFailure.class,
                        cause -> assertThat(cause.getType()).isEqualTo("invalid_request"));
        assertThat(fake.calls).containsExactly("admit");
    }

    @ParameterizedTest
    @ValueSource(strings = {"start", "await"})
    void cancellationWaitsForNoActivityAndAnswersTheUpdates(String heldCall) {
        fake.stepsAreLong = true;
        fake.before = call -> {
            if (call.equals(heldCall)) {
                released.join();
            }
        };
        WorkflowStub run = start(Map.of());
        WorkflowUpdateHandle<StepOutcome> update = send(run, "a");
        await().atMost(PATIENCE).until(() -> fake.calls.containsAll(List.of(heldCall, "submit")));

        run.cancel();

        assertThat(update.getResult().state()).isEqualTo("cancelled");
        assertThatThrownBy(() -> run.getResult(Object.class)).hasCauseInstanceOf(CanceledFailure.class);
        assertThat(fake.calls).endsWith("cancel", "close");
    }

    private static Consumer<String> failing(String failingCall, ProblemCode code, int times) {
        AtomicInteger left = new AtomicInteger(times);
        return call -> {
            if (call.equals(failingCall) && left.getAndDecrement() > 0) {
                throw new Problem(code, "planted").toFailure();
            }
        };
    }

    private static WorkflowUpdateHandle<StepOutcome> send(WorkflowStub run, String key) {
        return untilDelivered()
                .until(
                        () -> run.startUpdate(
                                CheckpointedRun.STEP,
                                WorkflowUpdateStage.ACCEPTED,
                                StepOutcome.class,
                                Map.of("key", key)),
                        Objects::nonNull);
    }

    /** Unlike a real server, the in-memory one refuses a message that meets a continue-as-new. */
    private static ConditionFactory untilDelivered() {
        return await().atMost(PATIENCE)
                .pollInSameThread()
                .pollInterval(Duration.ofMillis(1))
                .ignoreException(WorkflowNotFoundException.class);
    }

    private WorkflowStub startList(int count) {
        return start(Map.of("finish", true, "steps", steps(count)));
    }

    private static List<Map<String, String>> steps(int count) {
        return IntStream.range(0, count)
                .mapToObj(index -> Map.of("key", "step" + index))
                .toList();
    }

    private WorkflowStub start(Map<String, Object> input) {
        WorkflowStub run = temporal.getWorkflowClient()
                .newUntypedWorkflowStub(
                        CheckpointedRun.TYPE,
                        WorkflowOptions.newBuilder()
                                .setWorkflowId("run")
                                .setTaskQueue(RametWorkflows.TASK_QUEUE)
                                .build());
        run.start(input);
        return run;
    }

    private WorkflowExecutionHistory latestHistory() {
        return temporal.getWorkflowClient().fetchHistory("run");
    }
}
