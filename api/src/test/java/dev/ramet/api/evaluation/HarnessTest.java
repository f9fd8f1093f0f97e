package dev.ramet.api.evaluation;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import dev.ramet.activities.evaluation.Endings;
import dev.ramet.activities.evaluation.EvaluationAdmission;
import dev.ramet.activities.evaluation.Orphans;
import dev.ramet.activities.evaluation.records.Evaluation;
import dev.ramet.activities.evaluation.records.Ledger;
import dev.ramet.activities.json.StrictJson;
import dev.ramet.activities.worker.TemporalWorker;
import dev.ramet.workflows.evaluation.BestOfN;
import io.temporal.client.WorkflowClient;
import io.temporal.client.WorkflowOptions;
import io.temporal.client.WorkflowStub;
import io.temporal.failure.CanceledFailure;
import io.temporal.serviceclient.WorkflowServiceStubs;
import io.temporal.serviceclient.WorkflowServiceStubsOptions;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a harness sees, with a plain Temporal client. */
class HarnessTest extends InArena {
    private WorkflowServiceStubs service;
    private WorkflowClient temporal;

    @BeforeEach
    void connect() {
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
    void workflowsUnderOneKeyShareOneEvaluationWithRest() {
        arena.held.add("a");
        String body = arena.body("\"idempotency_key\": \"shared\",", "a:2", "b:fails");
        WorkflowStub first = start("harness-first", body);
        WorkflowStub second = start("harness-second", body);
        String id = evaluationUnder("shared", arena.body("", "a:2", "b:fails"));
        arena.held.clear();

        JsonNode result = first.getResult(JsonNode.class);

        String sandboxId = assertOnlyTheWinnerIsLeft(id, "a");
        assertThat(result).isEqualTo(second.getResult(JsonNode.class)).isEqualTo(json("""
                {"evaluation_id": "%s", "state": "completed", "timed_out": false,
                 "winner": {"name": "a", "score": 2.0, "sandbox_id": "%s", "snapshot_id": "%s"},
                 "counts": {"passed": 1, "failed": 1, "timed_out": 0, "cancelled": 0, "error": 0},
                 "ranking": [{"name": "a", "status": "passed", "score": 2.0}, {"name": "b", "status": "failed", "score": null}]}
                """.formatted(
                        id, sandboxId, storedSnapshots().getFirst())));
        assertThat(arena.commandsRunBy("a")).isOne();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            {"source": "x", "judges": "y"}                           | judges: unknown field
            {"source": "x", "candidates": [{"name": "a", "run": 1}]} | candidates.0.run: unknown field
            {"source": "x", "evaluation_id": "y"}                    | evaluation_id: goes with no other field
            {"source": "x", "tenant_id": "nobody"}                   | no tenant 'nobody'
            """)
    void aDirectStartObeysAdmission(String input, String cause) {
        assertThatThrownBy(() -> start("harness-refused", input).getResult(JsonNode.class))
                .cause()
                .hasMessageContainingAll("invalid_request", cause);
    }

    @Test
    void aCancelledWorkflowEndsOnlyOnceNothingIsLeft() {
        WorkflowStub workflow = startHeld("harness-cancel");
        String id = evaluationUnder("harness-cancel", heldBody());

        workflow.cancel();

        assertThatThrownBy(() -> workflow.getResult(JsonNode.class)).hasCauseInstanceOf(CanceledFailure.class);
        assertNothingIsLeft(id);
        assertThat(arena.awaitEnd(id).path("state").asText()).isEqualTo("cancelled");
    }

    @Test
    void aTerminatedWorkflowsEvaluationFailsAndLeavesNothing() {
        startHeld("harness-terminate").terminate("a test");

        String id = evaluationUnder("harness-terminate", heldBody());

        assertThat(arena.awaitEnd(id).at("/error/detail").asText()).contains("workflow was ended");
        assertNothingIsLeft(id);
    }

    @Test
    void aLaterWorkflowUnderItsIdDoesNotKeepAnEvaluationAlive() {
        startHeld("harness-reused").terminate("a test");
        arena.held.add("c");
        WorkflowStub later = start("harness-reused", arena.body("\"idempotency_key\": \"later\",", "c:1"));
        String id = evaluationUnder("harness-reused", heldBody());

        assertThat(arena.awaitEnd(id).at("/error/detail").asText()).contains("workflow was ended");

        assertThat(arena.sandboxesOf(id)).isEmpty();
        arena.held.clear();
        assertThat(later.getResult(JsonNode.class).at("/winner/name").asText()).isEqualTo("c");
    }

    @Test
    void anEvaluationWhoseWorkflowNeverStartsFailsOnlyAfterAGrace() {
        Ledger ledger = stack.bean(Ledger.class);
        BestOfN.Request request = StrictJson.readObject(
                arena.body("\"idempotency_key\": \"unstarted\",", "a:1").getBytes(UTF_8), BestOfN.Request.class);
        Evaluation admitted = stack.bean(EvaluationAdmission.class).admit(request, null);
        AtomicReference<Instant> now = new AtomicReference<>(Instant.EPOCH);
        Orphans orphans = new Orphans(
                ledger.evaluations(),
                stack.bean(Endings.class),
                workflow -> workflow.isRunning(stack.bean(TemporalWorker.class)),
                now::get);

        for (int minutes : List.of(0, 1, 3)) {
            assertThat(ledger.evaluations().get(admitted.reference()).ending()).isNull();
            now.set(Instant.EPOCH.plus(Duration.ofMinutes(minutes)));
            orphans.endAbandoned();
        }

        assertThat(arena.awaitEnd(admitted.evaluationId()).path("state").asText())
                .isEqualTo("failed");
    }

    private WorkflowStub startHeld(String workflowId) {
        arena.held.add("b");
        WorkflowStub workflow = start(workflowId, heldBody());
        arena.awaitVmOf("b");
        return workflow;
    }

    private String heldBody() {
        return arena.body("\"concurrency\": 1,", "a:1", "b:2");
    }

    private String evaluationUnder(String key, String body) {
        return client.post("/v1/evaluations", body, "Idempotency-Key", key)
                .expect(201)
                .path("evaluation_id")
                .asText();
    }

    private WorkflowStub start(String workflowId, String input) {
        WorkflowStub workflow = temporal.newUntypedWorkflowStub(
                "ramet.BestOfN",
                WorkflowOptions.newBuilder()
                        .setTaskQueue("ramet")
                        .setWorkflowId(workflowId)
                        .build());
        workflow.start(json(input));
        return workflow;
    }

    private static JsonNode json(String text) {
        return StrictJson.readObject(text.getBytes(UTF_8), JsonNode.class);
    }
}
