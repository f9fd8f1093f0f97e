package dev.ramet.api.tenants;

import com.fasterxml.jackson.databind.JsonNode;
import dev.ramet.activities.json.StrictJson;
import dev.ramet.api.Client;
import dev.ramet.api.Stack;
import java.util.List;
import java.util.Map;

/** A new tenant, made as an operator would. */
record TestTenant(String id, String keyId, Client client) {
    static TestTenant create(Stack stack, String id) {
        Client operator = stack.as(Stack.OPERATOR_KEY);
        operator.post("/v1/admin/tenants", "{\"tenant_id\": \"%s\"}".formatted(id))
                .expect(201);
        JsonNode key = operator.post("/v1/admin/tenants/" + id + "/keys", "{\"name\": \"first\"}")
                .expect(201);
        return new TestTenant(
                id, key.path("key_id").asText(), stack.as(key.path("api_key").asText()));
    }

    String adminPath() {
        return "/v1/admin/tenants/" + id;
    }

    /** The holder of a new token for the sandbox. */
    Client issue(String sandboxId, List<String> scopes) {
        String token = client.act(sandboxId, "tokens", StrictJson.write(Map.of("scopes", scopes)))
                .expect(201)
                .path("token")
                .asText();
        return new Client(client.port(), token);
    }
}
