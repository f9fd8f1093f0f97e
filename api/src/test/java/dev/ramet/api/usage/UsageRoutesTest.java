package dev.ramet.api.usage;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.ramet.activities.worker.TemporalWorker;
import dev.ramet.api.Client;
import dev.ramet.api.Reply;
import dev.ramet.api.SharedStack;
import dev.ramet.api.Stack;
import dev.ramet.proto.host.SandboxStatus;
import dev.ramet.proto.host.TenantStorage;
import dev.ramet.workflows.Problem;
import dev.ramet.workflows.ProblemCode;
import io.temporal.client.WorkflowFailedException;
import io.temporal.client.WorkflowStub;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** Each test has a tenant of its own. */
@ExtendWith(SharedStack.class)
class UsageRoutesTest {
    private final String tenantId = "usage-" + UUID.randomUUID();
    private final String admin = "/v1/admin/tenants/" + tenantId;
    private final Stack stack;
    private final Client client;
    private final Client operator;

    UsageRoutesTest(Stack stack) {
        this.stack = stack;
        operator = stack.as(Stack.OPERATOR_KEY);
        operator.post("/v1/admin/tenants", "{\"tenant_id\": \"%s\"}".formatted(tenantId))
                .expect(201);
        client = stack.as(operator.post(admin + "/keys", "{\"name\": \"test\"}")
                .expect(201)
                .path("api_key")
                .asText());
    }

    @AfterEach
    void forgetStorage() {
        stack.host.storage.remove(tenantId);
    }

    @Test
    void pagesKeepTheirWindowAndAddUpForTheTenantAndTheOperator() {
        String first = client.create("{\"labels\": {\"team\": \"a.b\\n=é\"}}");
        client.create("{\"labels\": {\"team\": \"\"}}");
        client.create("{}");
        stack.host.storage.put(
                tenantId,
                TenantStorage.newBuilder()
                        .setTenantId(tenantId)
                        .setStoredBytes(12_345)
                        .putVmBytes(first, 12_345)
                        .build());
        await().atMost(Stack.PATIENCE)
                .until(() -> usage("").at("/total/stored_gib_seconds").asDouble() > 0);

        JsonNode page = usage("group_by=label:team&limit=1");
        JsonNode total = page.path("total");
        List<JsonNode> groups = new ArrayList<>(List.of(page.at("/groups/0")));
        while (!page.path("next_cursor").isNull()) {
            page = usage("group_by=label:team&limit=1&cursor="
                    + page.path("next_cursor").asText());
            groups.add(page.at("/groups/0"));
        }

        assertThat(groups).extracting(group -> group.path("key").textValue()).containsExactly(null, "", "a.b\n=é");
        assertThat(groups)
                .extracting(group -> group.path("stored_bytes").asInt())
                .containsExactly(0, 0, 12_345);
        assertThat(groups.stream()
                        .mapToDouble(group -> group.path("vcpu_seconds").asDouble())
                        .sum())
                .isPositive()
                .isCloseTo(total.path("vcpu_seconds").asDouble(), within(1e-9));
        assertThat(operator.get(admin + "/usage?to=" + page.path("to").asText())
                        .expect(200)
                        .path("total"))
                .isEqualTo(total);
        assertThat(usage("group_by=sandbox&sandbox_id=" + first).findValuesAsText("key"))
                .containsExactly(first);
        assertThat(usage("label=team=").at("/total/stored_bytes").asInt()).isZero();
        stack.client.get("/v1/usage?sandbox_id=" + first).expectProblem(404, "sandbox_not_found", first);
    }

    @Test
    void aVmThatDiesIsChargedUpToTheLastListingThatHadIt() {
        String sandboxId = client.create("{}");
        long createdMillis = System.currentTimeMillis();
        await().atMost(Stack.PATIENCE)
                .until(() -> stack.catalog()
                        .database()
                        .sql("SELECT 1 FROM host_sightings WHERE seen_at_millis > ?", createdMillis)
                        .query(Integer.class)
                        .optional()
                        .isPresent());

        stack.host.set(sandboxId, SandboxStatus.State.FAILED, "the VMM was killed");
        await().atMost(Stack.PATIENCE).until(() -> client.stateOf(sandboxId).equals("failed"));

        JsonNode usage = usage("");
        assertThat(usage.at("/total/vcpu_seconds").asDouble()).isPositive();
        assertThat(usage("").path("total")).isEqualTo(usage.path("total"));
    }

    @Test
    void badInputIsRefusedByName() {
        Map.of(
                        "from=yesterday", "from: must be an RFC 3339 time",
                        "to=%2B999999999-01-01T00:00:00Z", "to: must be an RFC 3339 time",
                        "from=2026-01-02T00:00:00Z&to=2026-01-01T00:00:00Z", "from: must not be after to",
                        "group_by=label:", "group_by: must be sandbox or label:KEY",
                        "label=team", "label: must be key=value",
                        "limit=0", "limit: must be from 1 to 1000",
                        "cursor=x", "cursor:")
                .forEach((query, cause) ->
                        client.get("/v1/usage?" + query).expectProblem(400, "invalid_request", cause));
        setQuota("{\"vcpus\": -1}").expectProblem(400, "invalid_request", "vcpus: must be 0 or more");
        setQuota("{\"vcpus\": 1.5}").expectProblem(400, "invalid_request", "vcpus");
        assertThat(client.send("PUT", admin + "/quota", "{}".getBytes(UTF_8)).status())
                .isEqualTo(403);
    }

    @Test
    void aQuotaRefusesRequestsWakesAndDirectStartsAndLeavesTheirKeysFree() {
        setQuota("{\"vcpus\": 1}").expect(200);
        String paused = client.create("{\"auto_resume\": true}");
        client.act(paused, "pause", "").expect(200);
        String running = client.create("{}");
        String full = "quota of vcpus is 1, with 1 in use, and this request needs 1 more";

        client.act(running, "forks", "", "Idempotency-Key", "fork").expectProblem(429, "quota_exceeded", full);
        client.act(paused, "resume", "", "Idempotency-Key", "resume").expectProblem(429, "quota_exceeded", full);
        client.act(paused, "exec", "{\"command\": \"true\"}").expectProblem(429, "quota_exceeded", full);
        client.post("/v1/runs", "{}").expectProblem(429, "quota_exceeded", full);
        WorkflowStub direct = stack.bean(TemporalWorker.class)
                .startOrJoin("ramet.CreateSandbox", tenantId, Map.of("tenant_id", tenantId));
        assertThatThrownBy(() -> direct.getResult(JsonNode.class))
                .isInstanceOfSatisfying(
                        WorkflowFailedException.class,
                        failure -> assertThat(Problem.of(failure).code()).isEqualTo(ProblemCode.QUOTA_EXCEEDED));
        assertThat(client.get("/v1/quota").expect(200).toString())
                .contains("\"limits\":{\"sandboxes\":null,\"vcpus\":1,")
                .contains("\"used\":{\"sandboxes\":2,\"vcpus\":1,\"memory_mib\":512,");

        setQuota("{}").expect(200);
        client.act(running, "forks", "", "Idempotency-Key", "fork").expect(201);
        client.act(paused, "resume", "", "Idempotency-Key", "resume").expect(200);
    }

    private JsonNode usage(String query) {
        return client.get("/v1/usage?" + query).expect(200);
    }

    private Reply setQuota(String json) {
        return operator.send("PUT", admin + "/quota", json.getBytes(UTF_8), "Content-Type", "application/json");
    }
}
