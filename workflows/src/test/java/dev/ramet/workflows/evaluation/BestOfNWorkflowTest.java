package dev.ramet.workflows.evaluation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.ramet.workflows.Problem;
import dev.ramet.workflows.ProblemCode;
import dev.ramet.workflows.RametWorkflows;
import dev.ramet.workflows.Steps;
import io.temporal.api.history.v1.HistoryEvent;
import io.temporal.client.WorkflowOptions;
import io.temporal.client.WorkflowStub;
import io.temporal.common.WorkflowExecutionHistory;
import io.temporal.failure.CanceledFailure;
import io.temporal.testing.TestWorkflowEnvironment;
import io.temporal.testing.WorkflowReplayer;
import io.temporal.worker.Worker;
import io.temporal.worker.WorkerOptions;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BestOfNWorkflowTest {
    private static final Duration PATIENCE = Duration.ofMinutes(1);

    private final TestWorkflowEnvironment temporal = TestWorkflowEnvironment.newInstance();
    private final FakeActivities fake = new FakeActivities();

    @BeforeEach
    void startWorker() {
        Worker worker = temporal.newWorker(
                RametWorkflows.TASK_QUEUE,
                WorkerOptions.newBuilder()
                        .setDefaultDeadlockDetectionTimeout(PATIENCE.toMillis())
                        .build());
        BestOfNWorkflow.register(worker);
        worker.registerActivitiesImplementations(fake);
        temporal.start();
    }

    @AfterEach
    void stopWorker() {
        fake.release.complete(null);
        temporal.close();
    }

    @Test
    void itCapturesTriesEachKeepsTheBestAndCleansUp() throws Exception {
        assertThat(start().getResult(BestOfN.Result.class).state()).isEqualTo("COMPLETED");

        assertThat(fake.calls).containsExactly("admit", "capture", "keep best", "end COMPLETED");
        assertThat(fake.tries).isEqualTo(Map.of(0, 1, 1, 1, 2, 1));
        WorkflowReplayer.replayWorkflowExecution(history(null), BestOfNWorkflow.class);
    }

    @Test
    void aSlowCandidateHoldsBackNeitherTheWindowNorANewRun() {
        fake.candidateCount = 2 * Window.STARTS_PER_RUN + 30;
        fake.concurrency = 8;
        fake.held = index -> index == 1;
        fake.millisLeft = Duration.ofHours(1).toMillis();
        WorkflowStub workflow = start();
        String firstRun = workflow.getExecution().getRunId();

        await().atMost(PATIENCE).until(() -> fake.finished.size() == fake.candidateCount - 1);
        assertThat(fake.calls).containsExactly("admit", "capture", "admit", "admit");
        fake.release.complete(null);
        workflow.getResult(BestOfN.Result.class);

        assertThat(fake.finished).hasSize(fake.candidateCount);
        assertThat(fake.mostUnderway).hasValueLessThanOrEqualTo(8);
        List<HistoryEvent> events = history(firstRun).getEvents();
        assertThat(events).hasSizeLessThan(1000);
        assertThat(events.getLast()
                        .getWorkflowExecutionContinuedAsNewEventAttributes()
                        .getInput()
                        .getPayloads(0)
                        .getData()
                        .toStringUtf8())
                .contains("\"evaluation_id\":\"ev1\"", "\"underway\":[1", "deadline_millis");
    }

    @Test
    void aDecidingCandidateEndsItWithoutWaitingForTheOthers() {
        fake.candidateCount = 10;
        fake.held = index -> index == 0;
        fake.deciding = 2;

        start().getResult(BestOfN.Result.class);

        assertThat(fake.finished).containsExactlyInAnyOrder(1, 2);
        assertThat(fake.calls).endsWith("keep best", "end COMPLETED");
    }

    @Test
    void theTotalTimeEndsItWithTheBestSoFar() {
        fake.held = _ -> true;
        fake.millisLeft = 200L;

        start().getResult(BestOfN.Result.class);

        assertThat(fake.tries).doesNotContainKey(2);
        assertThat(fake.calls).endsWith("keep best, timed out", "end COMPLETED");
    }

    @ParameterizedTest
    @ValueSource(strings = {"capture", "try", "keep best"})
    void cancellationCleansUpWithoutWaitingForTheStep(String step) {
        AtomicBoolean reached = new AtomicBoolean();
        fake.before = call -> {
            if (call.equals(step)) {
                reached.set(true);
                fake.release.join();
            }
        };
        WorkflowStub workflow = start();
        await().atMost(PATIENCE).untilTrue(reached);

        workflow.cancel();

        assertThatThrownBy(() -> workflow.getResult(BestOfN.Result.class)).hasCauseInstanceOf(CanceledFailure.class);
        assertThat(fake.calls).endsWith("end CANCELLED");
    }

    @Test
    void aFailedCaptureIsCleanedUpAndIsTheWorkflowsFailure() {
        fake.before = call -> {
            if (call.equals("capture")) {
                throw new Problem(ProblemCode.SANDBOX_FAILED, "it died").toFailure();
            }
        };

        assertThatThrownBy(() -> start().getResult(BestOfN.Result.class))
                .satisfies(failure ->
                        assertThat(Problem.of(failure)).isEqualTo(new Problem(ProblemCode.SANDBOX_FAILED, "it died")));
        assertThat(fake.calls).containsExactly("admit", "capture", "end FAILED");
    }

    @Test
    void anOutageOutlastsTheAttemptsThatOtherWorkflowsGet() {
        fake.candidateCount = 1;
        AtomicInteger refusalsLeft = new AtomicInteger(2 * Steps.MAX_ATTEMPTS);
        fake.before = call -> {
            if (call.equals("try") && refusalsLeft.getAndDecrement() > 0) {
                throw new Problem(ProblemCode.UNAVAILABLE, "hostd is down").toFailure();
            }
        };

        assertThat(start().getResult(BestOfN.Result.class).state()).isEqualTo("COMPLETED");
        assertThat(fake.finished).containsExactly(0);
    }

    @Test
    void aSecondWorkflowOfOneEvaluationOnlyWaits() {
        fake.joined = true;

        start().getResult(BestOfN.Result.class);

        assertThat(fake.calls).containsExactly("admit", "await", "end COMPLETED");
        assertThat(fake.tries).isEmpty();
    }

    private WorkflowStub start() {
        WorkflowStub workflow = temporal.getWorkflowClient()
                .newUntypedWorkflowStub(
                        BestOfN.TYPE,
                        WorkflowOptions.newBuilder()
                                .setTaskQueue(RametWorkflows.TASK_QUEUE)
                                .setWorkflowId("test")
                                .build());
        workflow.start(Map.of("source", "work"));
        return workflow;
    }

    private WorkflowExecutionHistory history(String runId) {
        return temporal.getWorkflowClient().fetchHistory("test", runId);
    }
}
