package dev.ramet.api.tenants;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.ramet.api.Client;
import dev.ramet.api.Reply;
import dev.ramet.api.SharedStack;
import dev.ramet.api.Stack;
import dev.ramet.workflows.RametWorkflows;
import dev.ramet.workflows.run.CheckpointedRun;
import dev.ramet.workflows.sandbox.DestroySandbox;
import io.temporal.client.WorkflowClient;
import io.temporal.client.WorkflowOptions;
import io.temporal.client.WorkflowStub;
import io.temporal.serviceclient.WorkflowServiceStubs;
import io.temporal.serviceclient.WorkflowServiceStubsOptions;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(SharedStack.class)
class AuditRoutesTest {
    private final Stack stack;
    private final Client operator;

    AuditRoutesTest(Stack stack) {
        this.stack = stack;
        operator = stack.as(Stack.OPERATOR_KEY);
    }

    @Test
    void theLogSaysWhoDidWhatAndHoldsNoContent() {
        TestTenant tenant = TestTenant.create(stack, "audited");
        Client client = tenant.client();
        String id = client.create("{\"name\": \"work\", \"env\": {\"A\": \"private\"}}");
        Client holder = tenant.issue(id, List.of("exec", "fork"));
        Reply exec = holder.act("work", "exec", "{\"command\": \"echo private\"}");
        holder.get("/v1/sandboxes/work").expect(403);
        String child = holder.act(id, "forks", "")
                .expect(201)
                .at("/sandboxes/0/sandbox_id")
                .asText();
        client.write(id, "file", "private");
        client.read(id, "file");
        client.delete("/v1/sandboxes/none").expect(404);
        directly(DestroySandbox.TYPE, workflow -> workflow.start(Map.of("tenant_id", tenant.id(), "sandbox", child)));
        operator.delete(tenant.adminPath() + "/keys/" + tenant.keyId()).expect(204);
        client.get("/v1/audit").expect(401);

        JsonNode events =
                operator.get("/v1/admin/audit?tenant_id=audited").expect(200).path("events");

        assertThat(events.valueStream()
                        .map(event -> summary(event)
                                .replace(id, "ID")
                                .replace(child, "CHILD")
                                .replace(tenant.keyId(), "KEY")))
                .containsExactly(
                        "operator null createTenant null [\"audited\"] ok",
                        "operator null createKey null [\"KEY\"] ok",
                        "api_key KEY createSandbox null [\"ID\"] ok",
                        "api_key KEY issueToken ID [] ok",
                        "sandbox_token ID exec ID [] ok",
                        "sandbox_token ID getSandbox work [] unauthorized",
                        "sandbox_token ID forkSandbox ID [\"CHILD\"] ok",
                        "api_key KEY writeFile ID [] ok",
                        "api_key KEY destroySandbox none [] sandbox_not_found",
                        "workflow null ramet.DestroySandbox CHILD [] accepted",
                        "operator null revokeKey KEY [] ok",
                        "unauthenticated KEY listAuditEvents null [] unauthorized");
        assertThat(events.at("/4/request_id").asText()).isEqualTo(exec.headers().get("x-request-id"));
        assertThat(events.at("/4/address").asText()).isEqualTo("127.0.0.1");
        assertThat(events.toString()).doesNotContain("private", holder.credential(), client.credential());
    }

    @Test
    void aSignalThatComesWithTheStartGoesToItsOwnTenantsLog() {
        Client client = TestTenant.create(stack, "signalled").client();
        Object[] request = {Map.of("tenant_id", "signalled", "run_id", "direct")};

        directly(
                CheckpointedRun.TYPE,
                workflow -> workflow.signalWithStart(CheckpointedRun.FINISH, new Object[0], request));

        assertThat(client.get("/v1/audit")
                        .expect(200)
                        .path("events")
                        .valueStream()
                        .map(AuditRoutesTest::summary))
                .endsWith(
                        "workflow null ramet.CheckpointedRun direct [] accepted",
                        "workflow null ramet.finish direct [] accepted");
    }

    @Test
    void aTenantReadsItsLogByPageAndByTime() {
        Client client = TestTenant.create(stack, "paged").client();

        JsonNode first = client.get("/v1/audit?limit=1").expect(200);
        JsonNode second = client.get(
                        "/v1/audit?cursor=" + first.path("next_cursor").asText())
                .expect(200);

        assertThat(first.findValuesAsText("action")).containsExactly("createTenant");
        assertThat(second.findValuesAsText("action")).containsExactly("createKey");
        assertThat(client.get("/v1/audit?since=" + second.at("/events/0/at").asText())
                        .expect(200))
                .isEqualTo(second);
        client.get("/v1/audit?since=today").expectProblem(400, "invalid_request", "since: must be an instant");
    }

    private void directly(String type, Consumer<WorkflowStub> start) {
        WorkflowServiceStubs service = WorkflowServiceStubs.newServiceStubs(WorkflowServiceStubsOptions.newBuilder()
                .setTarget(stack.temporal.address())
                .build());
        try {
            WorkflowStub workflow = WorkflowClient.newInstance(service)
                    .newUntypedWorkflowStub(
                            type,
                            WorkflowOptions.newBuilder()
                                    .setTaskQueue(RametWorkflows.TASK_QUEUE)
                                    .build());
            start.accept(workflow);
            workflow.getResult(JsonNode.class);
        } finally {
            service.shutdownNow();
        }
    }

    private static String summary(JsonNode event) {
        return Stream.of("actor_kind", "actor_id", "action", "target", "created_ids", "outcome")
                .map(event::path)
                .map(value -> value.isArray() ? value.toString() : value.asText())
                .collect(Collectors.joining(" "));
    }
}
