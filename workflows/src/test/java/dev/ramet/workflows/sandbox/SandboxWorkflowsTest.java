package dev.ramet.workflows.sandbox;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.ramet.workflows.Problem;
import dev.ramet.workflows.ProblemCode;
import dev.ramet.workflows.RametWorkflows;
import dev.ramet.workflows.Steps;
import dev.ramet.workflows.sandbox.SandboxActivities.Outcome;
import io.temporal.client.WorkflowFailedException;
import io.temporal.client.WorkflowOptions;
import io.temporal.client.WorkflowStub;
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
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SandboxWorkflowsTest {
    private static final String WORKFLOW_ID = "test";

    private final TestWorkflowEnvironment temporal = TestWorkflowEnvironment.newInstance();
    private final FakeActivities fake = new FakeActivities();

    @BeforeEach
    void startWorker() {
        Worker worker = temporal.newWorker(
                RametWorkflows.TASK_QUEUE,
                WorkerOptions.newBuilder()
                        .setDefaultDeadlockDetectionTimeout(60_000)
                        .build());
        RametWorkflows.register(worker);
        worker.registerActivitiesImplementations(fake);
        temporal.start();
    }

    @AfterEach
    void stopWorker() {
        temporal.close();
    }

    @Test
    void createBuildsAnUnbuiltTemplateInAnOrdinaryActivity() {
        fake.templateBuilt = false;

        assertThat(start(CreateSandbox.TYPE, Map.of()).getResult(JsonNode.class).fieldNames())
                .toIterable()
                .containsExactly("operation_id", "sandbox_id");
        assertThat(fake.calls)
                .containsExactly("admit", "findTemplate", "buildTemplate", "reserve", "restore", "commit");
    }

    @Test
    void aThousandChildrenShareOneCaptureAndASmallHistory() throws Exception {
        assertThat(fork(1000, 0).getResult(ForkSandbox.Result.class).sandboxIds())
                .hasSize(1000);

        assertThat(fake.calls)
                .startsWith("admit", "reserve", "capture", "restore")
                .containsOnlyOnce("capture")
                .endsWith("commit", "release");
        assertThat(history().getEvents()).hasSizeLessThan(100);
        assertThat(history().getHistory().getSerializedSize()).isLessThan(100_000);
        WorkflowReplayer.replayWorkflowExecution(history(), ForkSandboxWorkflow.class);
    }

    @ParameterizedTest
    @ValueSource(strings = {"reserve", "capture", "restore"})
    void aForkThatFailsAtAnyStepLeavesNothing(String step) {
        failAt(step, ProblemCode.SANDBOX_FAILED, 1);

        assertThat(problemOf(fork(70, 0)))
                .isEqualTo(new Problem(ProblemCode.SANDBOX_FAILED, step + " broke"))
                .isEqualTo(fake.recorded.problem());
        assertNothingLeft();
    }

    @ParameterizedTest
    @ValueSource(strings = {"findTemplate", "buildTemplate", "reserve", "restore"})
    void aCreateThatFailsAtAnyStepLeavesNothing(String step) {
        fake.templateBuilt = false;
        failAt(step, ProblemCode.INTERNAL, 1);

        assertThat(problemOf(start(CreateSandbox.TYPE, Map.of())).detail()).isEqualTo(step + " broke");
        assertNothingLeft();
    }

    @Test
    void aRefusedAdmissionDoesNothingElse() {
        failAt("admit", ProblemCode.CONFLICT, 1);

        assertThat(problemOf(fork(1, 0)).code()).isEqualTo(ProblemCode.CONFLICT);
        assertThat(fake.calls).containsExactly("admit");
    }

    @Test
    void aCommitWhoseAnswerIsLostIsNotUndone() {
        failAt("commit", ProblemCode.INTERNAL, 1);

        assertThat(fork(2, 0).getResult(ForkSandbox.Result.class).sandboxIds()).hasSize(2);
        assertThat(fake.onHost).hasSize(2);
    }

    @ParameterizedTest
    @ValueSource(strings = {"admit", "reserve", "capture", "restore", "commit", "release"})
    void anOutageAtAnyStepIsRiddenOut(String step) {
        failAt(step, ProblemCode.UNAVAILABLE, 3);

        assertThat(fork(2, 0).getResult(ForkSandbox.Result.class).sandboxIds()).hasSize(2);
        assertThat(Collections.frequency(fake.calls, step)).isEqualTo(4);
    }

    @Test
    void anEndlessOutageEndsWithACodeThatClientsDoNotRetry() {
        failAt("restore", ProblemCode.UNAVAILABLE, Integer.MAX_VALUE);

        Problem problem = problemOf(fork(2, 0));

        assertThat(problem.code()).isEqualTo(ProblemCode.INTERNAL);
        assertThat(problem.detail()).contains("Gave up", "restore broke");
        assertNothingLeft();
    }

    @Test
    void aForkWaitsForRoomBeforeItCaptures() {
        fake.shortages.set(3);

        fork(1, 60).getResult(ForkSandbox.Result.class);

        assertThat(fake.calls).startsWith("admit", "reserve", "reserve", "reserve", "reserve", "capture");
    }

    @Test
    void anHoursWaitForRoomEndsOnTimeWithABoundedHistory() {
        fake.shortages.set(Integer.MAX_VALUE);
        long startMillis = temporal.currentTimeMillis();

        Problem problem = problemOf(fork(1, 3600));

        assertThat(problem.code()).isEqualTo(ProblemCode.CAPACITY_EXCEEDED);
        assertThat(problem.detail()).contains("1 MiB short");
        assertThat(temporal.currentTimeMillis() - startMillis).isGreaterThanOrEqualTo(3_600_000);
        assertThat(history().getEvents()).hasSizeLessThan(2000);
        assertThat(fake.calls).doesNotContain("capture");
    }

    @Test
    void cancellationMidwayLeavesNothing() {
        failAt("restore", ProblemCode.UNAVAILABLE, Integer.MAX_VALUE);
        WorkflowStub workflow = fork(40, 0);
        await().atMost(Duration.ofMinutes(1)).until(() -> Collections.frequency(fake.calls, "restore") > 1);

        workflow.cancel();

        assertThatThrownBy(() -> workflow.getResult(ForkSandbox.Result.class))
                .hasCauseInstanceOf(CanceledFailure.class);
        assertThat(fake.recorded.problem().detail()).contains("cancelled");
        assertNothingLeft();
    }

    @Test
    void aRecordedSuccessIsReplayedAndOnlyItsCaptureIsReleased() {
        fake.recorded = new Outcome(List.of("sbearlier"), null);

        assertThat(fork(1, 0).getResult(ForkSandbox.Result.class).sandboxIds()).containsExactly("sbearlier");
        assertThat(fake.calls).containsExactly("admit", "release");
    }

    @Test
    void aRecordedFailureIsReplayedAndItsUndoCompleted() {
        fake.recorded = new Outcome(List.of(), new Problem(ProblemCode.CAPACITY_EXCEEDED, "earlier"));

        assertThat(problemOf(fork(1, 0))).isEqualTo(fake.recorded.problem());
        assertThat(fake.calls).containsExactly("admit", "remove", "release");
    }

    @Test
    void destroyOutlastsALongOutageAndCancellation() {
        failAt("remove", ProblemCode.UNAVAILABLE, 2 * Steps.MAX_ATTEMPTS);
        WorkflowStub workflow = start(DestroySandbox.TYPE, Map.of("sandbox", "x", "added_later", 1));
        await().atMost(Duration.ofMinutes(1)).until(() -> Collections.frequency(fake.calls, "remove") > 1);

        workflow.cancel();

        assertThatThrownBy(() -> workflow.getResult(DestroySandbox.Result.class))
                .hasCauseInstanceOf(CanceledFailure.class);
        assertThat(fake.calls).endsWith("remove", "commit").hasSize(2 * Steps.MAX_ATTEMPTS + 3);
    }

    private void failAt(String failingStep, ProblemCode code, int times) {
        AtomicInteger left = new AtomicInteger(times);
        fake.afterStep = step -> {
            if (step.equals(failingStep) && left.getAndDecrement() > 0) {
                throw new Problem(code, step + " broke").toFailure();
            }
        };
    }

    private void assertNothingLeft() {
        assertThat(fake.onHost).isEmpty();
        assertThat(fake.captureHeld).isFalse();
        assertThat(fake.calls).containsSubsequence("abort", "remove").doesNotContain("commit");
    }

    private WorkflowStub fork(int count, double capacityTimeout) {
        return start(
                ForkSandbox.TYPE, Map.of("sandbox", "parent", "count", count, "capacity_timeout", capacityTimeout));
    }

    private WorkflowStub start(String type, Map<String, Object> input) {
        WorkflowStub workflow = temporal.getWorkflowClient()
                .newUntypedWorkflowStub(
                        type,
                        WorkflowOptions.newBuilder()
                                .setTaskQueue(RametWorkflows.TASK_QUEUE)
                                .setWorkflowId(WORKFLOW_ID)
                                .build());
        workflow.start(input);
        return workflow;
    }

    private WorkflowExecutionHistory history() {
        return temporal.getWorkflowClient().fetchHistory(WORKFLOW_ID);
    }

    private static Problem problemOf(WorkflowStub workflow) {
        WorkflowFailedException failure =
                catchThrowableOfType(WorkflowFailedException.class, () -> workflow.getResult(Object.class));
        assertThat(failure).hasCauseInstanceOf(ApplicationFailure.class);
        return Problem.of(failure);
    }
}
