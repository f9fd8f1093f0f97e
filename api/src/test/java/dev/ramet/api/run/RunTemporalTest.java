package dev.ramet.api.run;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import dev.ramet.activities.json.StrictJson;
import dev.ramet.activities.run.Run;
import dev.ramet.activities.run.RunAdmission;
import dev.ramet.activities.run.Runs;
import dev.ramet.activities.worker.TemporalWorker;
import dev.ramet.api.SharedStack;
import dev.ramet.api.Stack;
import dev.ramet.workflows.run.CheckpointedRun;
import io.temporal.client.WorkflowStub;
import io.temporal.failure.CanceledFailure;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(SharedStack.class)
class RunTemporalTest {
    private Stack stack;
    private TemporalWorker temporal;

    @BeforeEach
    void connect(Stack shared) {
        stack = shared;
        temporal = stack.bean(TemporalWorker.class);
        var _ = new ScriptedGuests(stack.host);
    }

    @Test
    void aClientSendsAListThenUpdatesThenTheFinish() {
        WorkflowStub workflow = start("direct", Map.of("run_id", "direct", "steps", List.of(step("a"))));

        JsonNode answer = workflow.update(CheckpointedRun.STEP, JsonNode.class, step("fail"));
        workflow.signal(CheckpointedRun.FINISH);
        JsonNode result = workflow.getResult(JsonNode.class);

        TestRun run = new TestRun(stack, "direct");
        assertThat(answer.fieldNames())
                .toIterable()
                .containsExactly(
                        "run_id",
                        "key",
                        "index",
                        "state",
                        "exit_code",
                        "timed_out",
                        "out_of_memory",
                        "duration",
                        "snapshot_id",
                        "attempts");
        assertThat(answer.path("exit_code").asInt()).isEqualTo(1);
        assertThat(result.fieldNames())
                .toIterable()
                .containsExactly("run_id", "snapshot_id", "step_count", "recoveries");
        assertThat(run.logAt(result)).containsExactly("a", "fail");
        assertThat(start("later", Map.of("run_id", "direct")).getResult(JsonNode.class))
                .isEqualTo(result);
    }

    @Test
    void unknownFieldsAreRefusedByName() {
        assertThatThrownBy(() -> start("typo", Map.of("stepz", 1)).getResult(JsonNode.class))
                .cause()
                .hasMessageContainingAll("stepz: unknown field", "invalid_request");
        WorkflowStub workflow = start("typo-in-step", Map.of());
        assertThatThrownBy(() -> workflow.update(CheckpointedRun.STEP, JsonNode.class, Map.of("key", "k", "cmd", "a")))
                .cause()
                .hasMessageContaining("cmd: unknown field");
    }

    @Test
    void cancellingTheWorkflowCancelsTheRun() {
        WorkflowStub workflow = start("to-cancel", Map.of("run_id", "to-cancel"));
        workflow.update(CheckpointedRun.STEP, JsonNode.class, step("a"));
        TestRun run = new TestRun(stack, "to-cancel");
        run.begin("hold");

        workflow.cancel();

        assertThatThrownBy(() -> workflow.getResult(JsonNode.class)).hasCauseInstanceOf(CanceledFailure.class);
        assertThat(run.info().path("state").asText()).isEqualTo("cancelled");
        assertThat(run.snapshotIds()).isEmpty();
    }

    @Test
    void aTerminatedWorkflowsRunFailsAndKeepsItsCheckpoints() {
        TestRun run = TestRun.start(stack, "{}");
        JsonNode step = run.step("a");

        temporal.join(recordOf(run).workflow().workflowId()).terminate("a test");

        assertThat(run.ended().at("/error/detail").asText()).contains("terminated");
        assertThat(stack.host.vmsOf(run.sandboxId())).isEmpty();
        assertThat(run.logAt(step)).containsExactly("a");
    }

    @Test
    void cancellingARunSparesALaterWorkflowUnderItsId() {
        WorkflowStub earlier = start("reused", Map.of("run_id", "reused-old", "idempotency_key", "reused-old"));
        earlier.update(CheckpointedRun.STEP, JsonNode.class, step("a"));
        earlier.terminate("a test");
        WorkflowStub later = start("reused", Map.of("run_id", "reused-new", "idempotency_key", "reused-new"));
        TestRun old = new TestRun(stack, "reused-old");

        old.post("/cancel", "").expect(200);

        assertThat(stack.host.vmsOf(old.sandboxId())).isEmpty();
        later.update(CheckpointedRun.STEP, JsonNode.class, step("b"));
        TestRun run = new TestRun(stack, "reused-new");
        assertThat(recordOf(run).workflow().isRunning(temporal)).isTrue();
        assertThat(run.logAt(run.post("/finish", "").expect(200))).containsExactly("b");
    }

    @Test
    void aStepThatWasRecordedButNotSignalledStillRuns() {
        TestRun run = TestRun.start(stack, "{}");
        run.step("first");
        var input = new CheckpointedRun.StepInput(
                "stranded", "stranded", null, null, null, null, null, null, null, null, Map.of());

        stack.bean(RunAdmission.class).submit(recordOf(run), input);

        assertThat(run.logAt(stack.client
                        .get(run.path() + "/step?key=stranded&wait=90")
                        .expect(200)))
                .containsExactly("first", "stranded");
    }

    @Test
    void aRunWhoseWorkflowNeverStartedIsStartedByARepeatOrElseFails() {
        for (String runId : List.of("repeated", "forgotten")) {
            byte[] body = "{\"run_id\": \"%s\"}".formatted(runId).getBytes(UTF_8);
            stack.bean(RunAdmission.class)
                    .admit(
                            StrictJson.readObject(body, RunRequest.class)
                                    .toWorkflowInput(
                                            "default",
                                            runId,
                                            StrictJson.readObject(new byte[0], CheckpointedRun.Request.class)),
                            null);
        }

        JsonNode repeated = stack.client
                .post("/v1/runs", "{\"run_id\": \"repeated\"}", "Idempotency-Key", "repeated")
                .expect(201);

        assertThat(repeated.path("state").asText()).isEqualTo("running");
        assertThat(new TestRun(stack, "forgotten").ended().at("/error/detail").asText())
                .contains("never started");
    }

    private Run recordOf(TestRun run) {
        return stack.bean(Runs.class).get("default", run.runId());
    }

    private WorkflowStub start(String workflowId, Map<String, Object> input) {
        return temporal.startOrJoin(CheckpointedRun.TYPE, "run-test/" + workflowId, input);
    }

    private static Map<String, String> step(String key) {
        return Map.of("key", key, "command", key);
    }
}
