package dev.ramet.api.tenants;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.ramet.api.Client;
import dev.ramet.api.Reply;
import dev.ramet.api.SharedStack;
import dev.ramet.api.Stack;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@ExtendWith(SharedStack.class)
class AdminRoutesTest {
    private static final String TENANTS = "/v1/admin/tenants";
    private static final String KEY = "Idempotency-Key";

    private final Stack stack;
    private final Client operator;

    AdminRoutesTest(Stack stack) {
        this.stack = stack;
        operator = stack.as(Stack.OPERATOR_KEY);
    }

    @Test
    void aTenantIsMadeOnceAndListed() {
        String body = "{\"tenant_id\": \"made-once\"}";
        JsonNode made = operator.post(TENANTS, body, KEY, "k").expect(201);
        operator.post(TENANTS, "{\"tenant_id\": \"made-twice\"}").expect(201);

        assertThat(operator.post(TENANTS, body, KEY, "k").expect(201)).isEqualTo(made);
        operator.post(TENANTS, body).expectProblem(409, "conflict", "already");
        List<String> listed = new ArrayList<>();
        for (String cursor = ""; cursor != null; ) {
            JsonNode page = operator.get(TENANTS + "?limit=1" + cursor).expect(200);
            listed.addAll(page.findValuesAsText("tenant_id"));
            cursor = page.hasNonNull("next_cursor")
                    ? "&cursor=" + page.path("next_cursor").asText()
                    : null;
        }
        assertThat(listed)
                .startsWith("default")
                .endsWith("made-once", "made-twice")
                .doesNotHaveDuplicates();
    }

    @ParameterizedTest
    @ValueSource(strings = {"null", "\"\"", "\"..\"", "\"a/b\"", "\"Upper\"", "\"system\""})
    void aTenantsIdSuitsFoldersAndTheHost(String id) {
        operator.post(TENANTS, "{\"tenant_id\": %s}".formatted(id))
                .expectProblem(400, "invalid_request", "tenant_id: ");
    }

    @Test
    void aKeyIsReplayedButNeverStoredInTheClear() {
        String keys = TestTenant.create(stack, "replayed").adminPath() + "/keys";
        JsonNode made = operator.post(keys, "{\"name\": \"ci\"}", KEY, "k").expect(201);
        String apiKey = made.path("api_key").asText();

        assertThat(operator.post(keys, "{\"name\": \"ci\"}", KEY, "k").expect(201))
                .isEqualTo(made);
        operator.post(keys, "{\"name\": \"other\"}", KEY, "k").expectProblem(409, "conflict", "another request");
        operator.post(keys, "{\"name\": \"ci\"}").expectProblem(409, "conflict", "named 'ci'");
        stack.as(apiKey).get("/v1/sandboxes").expect(200);
        assertThat(operator.get(keys).expect(200).toString())
                .contains(made.path("key_id").asText())
                .doesNotContain(apiKey);
        for (String table : List.of("api_keys", "replies", "audit_events")) {
            assertThat(stack.catalog()
                            .database()
                            .sql("SELECT * FROM " + table)
                            .query()
                            .listOfRows()
                            .toString())
                    .contains("replayed")
                    .doesNotContain(apiKey.substring("ramet_".length()));
        }
    }

    @Test
    void aRevokedKeyStaysDeadAndFreesItsName() {
        TestTenant tenant = TestTenant.create(stack, "revoked");
        String keys = tenant.adminPath() + "/keys";
        operator.delete(TENANTS + "/default/keys/" + tenant.keyId()).expectProblem(404, "not_found", "no key");
        tenant.client().get("/v1/sandboxes").expect(200);

        operator.delete(keys + "/" + tenant.keyId()).expect(204);
        operator.delete(keys + "/" + tenant.keyId()).expect(204);
        String successor = operator.post(keys, "{\"name\": \"first\"}")
                .expect(201)
                .path("api_key")
                .asText();
        // As api does with the launcher's key at each start.
        stack.catalog()
                .tenants()
                .registerApiKey(tenant.id(), "first", tenant.client().credential());

        tenant.client().get("/v1/sandboxes").expectProblem(401, "unauthorized", "revoked");
        stack.as(successor).get("/v1/sandboxes").expect(200);
        assertThat(operator.get(keys).expect(200).findValues("revoked_at"))
                .extracting(JsonNode::isNull)
                .containsExactly(false, true);
    }

    @Test
    void aRateLimitSaysWhenToComeBack() {
        TestTenant tenant = TestTenant.create(stack, "limited");
        String path = tenant.adminPath();
        operator.patch(path, "{\"burst\": 2}").expectProblem(400, "invalid_request", "burst: needs");
        operator.patch(path, "{\"requests_per_second\": -1}").expectProblem(400, "invalid_request", "must be 0");
        operator.patch(path, "{\"requests_per_second\": 0.001}").expect(200);

        tenant.client().get("/v1/sandboxes").expect(200);
        Reply refused = tenant.client().post("/v1/sandboxes", "");

        assertThat(refused.expectProblem(429, "rate_limited", "try again")
                        .path("retryable")
                        .asBoolean())
                .isTrue();
        assertThat(Integer.parseInt(refused.headers().get("retry-after"))).isBetween(500, 1000);
        operator.patch(path, "{\"requests_per_second\": 0}").expect(200);
        assertThat(tenant.client().listIds("limit=1")).isEmpty();
    }
}
