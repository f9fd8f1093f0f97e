package dev.ramet.api.tenants;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.ramet.activities.identity.RelayTokens;
import dev.ramet.api.Client;
import dev.ramet.api.Gate;
import dev.ramet.api.SharedStack;
import dev.ramet.api.Stack;
import dev.ramet.api.access.Access;
import dev.ramet.proto.host.CaptureRequest;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(SharedStack.class)
class TokenRoutesTest {
    private static final String ROTATE = "/v1/signing-keys/rotate";

    private final Stack stack;

    TokenRoutesTest(Stack stack) {
        this.stack = stack;
    }

    @Test
    void noAnswerHandsANarrowTokenAWiderOne() {
        TestTenant tenant = TestTenant.create(stack, "narrow");
        String parent = tenant.client().create("{}");
        Client holder = tenant.issue(parent, List.of("info", "fork"));
        String operation;
        try (var _ = new Gate(stack.host, CaptureRequest.class::isInstance)) {
            operation = holder.post("/v1/sandboxes/" + parent + "/forks?wait=0", "", "Idempotency-Key", "k")
                    .expect(202)
                    .path("operation_id")
                    .asText();
        }

        for (JsonNode sandbox : List.of(
                holder.sandbox(parent),
                holder.outcomeOf(operation).at("/sandboxes/0"),
                holder.act(parent, "forks", "", "Idempotency-Key", "k")
                        .expect(201)
                        .at("/sandboxes/0"))) {
            String id = sandbox.path("sandbox_id").asText();
            String shown = sandbox.path("token").asText();
            assertThat(stack.as(shown).sandbox(id).path("token").asText()).isEqualTo(shown);
            stack.as(shown).act(id, "exec", "{\"command\": \"true\"}").expectProblem(403, "unauthorized", "scope exec");
            assertThat(expiryOf(shown)).isNotNull().isEqualTo(expiryOf(holder.credential()));
        }
    }

    @Test
    void aRotationEndsTheTenantsTokensButNoGuestsAccess() {
        TestTenant tenant = TestTenant.create(stack, "rotating");
        String id = tenant.client().create("{\"api_access\": true}");
        Client old = stack.as(tenant.client().sandbox(id).path("token").asText());
        String relayed = stack.bean(RelayTokens.class).tokenFor(tenant.id(), id);

        JsonNode rotation =
                tenant.client().post(ROTATE, "", "Idempotency-Key", "k").expect(200);
        Client fresh = tenant.issue(id, List.of("info"));

        assertThat(tenant.client().post(ROTATE, "", "Idempotency-Key", "k").expect(200))
                .isEqualTo(rotation);
        old.get("/v1/sandboxes/" + id).expectProblem(401, "unauthorized", "rotated");
        fresh.get("/v1/sandboxes/" + id).expect(200);
        assertThat(stack.as(relayed).sandbox(id).path("token").asText()).isEmpty();
        stack.as(relayed.replace("rotating", "default"))
                .get("/v1/sandboxes/" + id)
                .expect(401);
    }

    @Test
    void aRelaysTokenEndsWithItsSandboxsAccess() {
        TestTenant tenant = TestTenant.create(stack, "relayed");
        String id = tenant.client().create("{\"api_access\": true}");
        Client relay = stack.as(stack.bean(RelayTokens.class).tokenFor(tenant.id(), id));
        relay.get("/v1/sandboxes/" + id).expect(200);

        tenant.client().patch("/v1/sandboxes/" + id, "{\"api_access\": false}").expect(200);

        relay.get("/v1/sandboxes/" + id).expect(401);
    }

    @Test
    void aForksVariablesNeedTheRightToRunCommands() {
        TestTenant tenant = TestTenant.create(stack, "variables");
        String id = tenant.client().create("{}");
        String body = "{\"env\": {\"BASH_ENV\": \"x\"}}";

        tenant.issue(id, List.of("fork")).act(id, "forks", body).expectProblem(403, "unauthorized", "scope exec");
        tenant.issue(id, List.of("fork", "exec")).act(id, "forks", body).expect(201);
    }

    @Test
    void badRequestsForATokenAreRefusedByName() {
        String id = stack.client.create("{}");

        Map.of(
                        "{\"scopes\": []}", "scopes: must have at least one",
                        "{\"scopes\": [\"admin\"]}", "scopes: must be among info, exec",
                        "{\"expires_in\": 0}", "expires_in: must be more than 0",
                        "{\"expires_in\": 1e9}", "expires_in: must be from")
                .forEach((body, cause) ->
                        stack.client.act(id, "tokens", body).expectProblem(400, "invalid_request", cause));
        stack.client.delete("/v1/sandboxes/" + id).expect(204);
        stack.client.act(id, "tokens", "").expectProblem(404, "sandbox_not_found", "destroyed");
    }

    private Instant expiryOf(String token) {
        return stack.bean(Access.class).authenticate(token).grant().expiresAt();
    }
}
