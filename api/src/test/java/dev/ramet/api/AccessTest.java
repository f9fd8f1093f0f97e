package dev.ramet.api;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.ramet.proto.host.CaptureRequest;
import java.util.List;
import java.util.Locale;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(SharedStack.class)
class AccessTest {
    private static final String TRUE = "{\"command\": \"true\"}";

    private final Stack stack;
    private final Client owner;

    AccessTest(Stack stack) {
        this.stack = stack;
        owner = stack.client;
    }

    @Test
    void everyDocumentedRouteNeedsACredential() {
        JsonNode paths = stack.as(null).get("/v1/openapi.json").expect(200).path("paths");

        // The console asks this one how to get a credential.
        assertThat(((ObjectNode) paths).remove("/v1/sign-in").fieldNames())
                .toIterable()
                .containsExactly("get");
        assertThat(paths).isNotEmpty();
        paths.properties()
                .forEach(path -> path.getValue().fieldNames().forEachRemaining(method -> {
                    String concrete = path.getKey().replaceAll("\\{\\w+}", "x");
                    Reply reply = stack.as(null).send(method.toUpperCase(Locale.ROOT), concrete, new byte[0]);
                    reply.expectProblem(401, "unauthorized", "missing");
                    assertThat(reply.headers()).containsEntry("www-authenticate", "Bearer");
                }));
        stack.as("ramet_" + "0".repeat(48)).get("/v1/templates").expectProblem(401, "unauthorized", "not valid");
    }

    @Test
    void aTokenWorksOnItsOwnSandboxAlone() {
        String own = owner.create("{\"name\": \"token-holder\"}");
        String other = owner.create("{}");
        Client guest = holderOf(own);

        assertThat(guest.sandbox("token-holder").path("sandbox_id").asText()).isEqualTo(own);
        guest.post("/v1/sandboxes/" + own + "/exec", TRUE).expect(200);
        guest.send("PUT", "/v1/sandboxes/" + own + "/files?path=a", new byte[1]).expect(204);
        String child = guest.post("/v1/sandboxes/token-holder/forks", "")
                .expect(201)
                .at("/sandboxes/0/sandbox_id")
                .asText();

        assertThat(List.of(
                        guest.get("/v1/sandboxes/" + other),
                        guest.get("/v1/sandboxes/" + child),
                        guest.get("/v1/sandboxes/no-such-name"),
                        guest.post("/v1/sandboxes/" + other + "/exec", TRUE),
                        guest.post("/v1/sandboxes/" + other + "/forks", ""),
                        guest.get("/v1/sandboxes/" + other + "/files?path=a"),
                        guest.get("/v1/sandboxes"),
                        guest.get("/v1/templates"),
                        guest.post("/v1/sandboxes", ""),
                        guest.delete("/v1/sandboxes/" + own)))
                .allSatisfy(reply -> reply.expectProblem(403, "unauthorized", "own sandbox"));
        stack.as(guest.credential().replace(own, other))
                .get("/v1/sandboxes/" + other)
                .expectProblem(401, "unauthorized", "not valid");
    }

    @Test
    void aTokenNeitherNamesNorLabelsAFork() {
        String taken = owner.create("{\"name\": \"owners\"}");
        String parent = owner.create("{}");
        String forks = "/v1/sandboxes/" + parent + "/forks";
        Client guest = holderOf(parent);

        JsonNode refusal = guest.post(forks, "{\"name\": \"owners\"}")
                .expectProblem(400, "invalid_request", "name: cannot be set");
        guest.post(forks, "{\"labels\": {\"a\": \"b\"}}")
                .expectProblem(400, "invalid_request", "labels: cannot be set");

        assertThat(refusal.toString()).doesNotContain(taken);
        assertThat(owner.listIds("parent_id=" + parent)).isEmpty();
        guest.post(forks, "{\"env\": {\"A\": \"b\"}}").expect(201);
    }

    @Test
    void aTokenSharesNeitherKeysNorOperationsWithItsTenant() {
        String parent = owner.create("{}");
        Client guest = holderOf(parent);
        String forks = "/v1/sandboxes/" + parent + "/forks?wait=0";
        String owners;
        String guests;
        try (var _ = new Gate(stack.host, CaptureRequest.class::isInstance)) {
            owners = owner.post(forks, "", "Idempotency-Key", "shared")
                    .expect(202)
                    .path("operation_id")
                    .asText();
            guests = guest.post(forks, "", "Idempotency-Key", "shared")
                    .expect(202)
                    .path("operation_id")
                    .asText();
        }

        assertThat(guest.get("/v1/operations/" + guests + "?wait=60")
                        .expect(200)
                        .path("sandboxes"))
                .hasSize(1);
        assertThat(owner.get("/v1/operations/" + owners + "?wait=60")
                        .expect(200)
                        .path("sandboxes"))
                .hasSize(1);
        guest.get("/v1/operations/" + owners).expectProblem(404, "not_found", "no operation");
    }

    @Test
    void anotherTenantSeesNothingAndHasItsOwnNamesAndKeys() {
        String body = "{\"name\": \"per-tenant\"}";
        String id = owner.post("/v1/sandboxes", body, "Idempotency-Key", "per-tenant")
                .expect(201)
                .path("sandbox_id")
                .asText();
        stack.catalog().tenants().registerApiKey("other", "test", "others-key");
        Client other = stack.as("others-key");
        String path = "/v1/sandboxes/" + id;

        assertThat(List.of(
                        other.get(path),
                        other.delete(path),
                        other.post(path + "/forks", ""),
                        other.post(path + "/exec", TRUE),
                        other.get(path + "/files?path=a")))
                .allSatisfy(reply -> reply.expectProblem(404, "sandbox_not_found", "No sandbox"));
        String theirs = other.post("/v1/sandboxes", body, "Idempotency-Key", "per-tenant")
                .expect(201)
                .path("sandbox_id")
                .asText();
        assertThat(other.listIds("limit=1000")).containsExactly(theirs).doesNotContain(id);
    }

    private Client holderOf(String sandboxId) {
        return stack.as(owner.sandbox(sandboxId).path("token").asText());
    }
}
