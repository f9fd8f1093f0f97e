package dev.ramet.api.tenants;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.ramet.api.Client;
import dev.ramet.api.Reply;
import dev.ramet.api.SharedStack;
import dev.ramet.api.Stack;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.extension.ExtendWith;

/** Tries every documented route with every wrong credential, and then with the right one. */
@ExtendWith(SharedStack.class)
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class TenantWallTest {
    private static final List<String> SCOPES = List.of("info", "exec", "files", "fork", "preview");
    private static final Pattern REFERENCE = Pattern.compile("source|files|\\w+_id");

    private final Stack stack;
    private final List<Probe> probes = Probe.all();
    private final JsonNode document;
    private final TestTenant owner;
    private final TestTenant stranger;
    private final Map<String, String> owners;
    private final Map<String, String> strangers;

    TenantWallTest(Stack stack) throws IOException {
        this.stack = stack;
        stack.host.before = _ -> {};
        stack.host.after = _ -> {};
        document = stack.as(null).get("/v1/openapi.json").expect(200);
        owner = TestTenant.create(stack, "walled-owner");
        stranger = TestTenant.create(stack, "outsider");
        owners = furnish(owner);
        strangers = furnish(stranger);
    }

    @Test
    void everyRouteAndEveryIdInABodyHasAProbe() {
        Set<String> documented = new TreeSet<>();
        document.path("paths")
                .forEachEntry((path, methods) -> methods.forEachEntry((method, operation) -> {
                    String route = method.toUpperCase(Locale.ROOT) + " " + path;
                    documented.add(route);
                    String bodies = probes.stream()
                            .filter(probe -> probe.route().equals(route))
                            .map(Probe::body)
                            .collect(Collectors.joining());
                    assertThat(fieldsOf(operation.path("requestBody")).filter(REFERENCE.asMatchPredicate()))
                            .allSatisfy(field -> assertThat(bodies)
                                    .as("wall.txt on " + route)
                                    .contains('"' + field + '"'));
                }));

        assertThat(documented.remove("GET /v1/sign-in"))
                .as("the one route that is open to all")
                .isTrue();
        assertThat(probes.stream().map(Probe::route).distinct()).containsExactlyInAnyOrderElementsOf(documented);
        assertThat(tenantsProbes().filter(probe -> probe.template().contains("{")))
                .allMatch(Probe::namesAnId, "names something of the owner's");
    }

    @Test
    void anotherTenantsIdIsAnsweredAsAnUnknownOneIs() {
        Map<String, String> foreign = new HashMap<>(strangers);
        Map<String, String> unknown = new HashMap<>(strangers);
        ownersNames().forEach(name -> {
            String id = owners.get(name);
            foreign.put(name, id);
            unknown.put(name, id.substring(0, id.length() - 1) + (id.endsWith("a") ? "b" : "a"));
        });

        assertThat(tenantsProbes().filter(Probe::namesAnId)).allSatisfy(probe -> {
            Reply refusal = probe.send(stranger.client(), foreign);
            // A missing input file makes the request invalid, and is no missing resource.
            refusal.expect(probe.body().contains("$artifact") ? 400 : 404);
            assertThat(withoutIds(refusal, foreign))
                    .isEqualTo(withoutIds(probe.send(stranger.client(), unknown), unknown));
        });
    }

    @Test
    void twoTenantsMayChooseOneRunId() {
        String body = "{\"run_id\": \"shared\"}";
        JsonNode ours = owner.client().post("/v1/runs", body).expect(201);
        JsonNode theirs = stranger.client().post("/v1/runs", body).expect(201);

        stranger.client().post("/v1/runs/shared/cancel", "").expect(200);

        assertThat(theirs.path("sandbox_id")).isNotEqualTo(ours.path("sandbox_id"));
        assertThat(owner.client().get("/v1/runs/shared").expect(200).path("state"))
                .isEqualTo(ours.path("state"));
        owner.client().post("/v1/runs/shared/cancel", "").expect(200);
    }

    @Test
    void listsAndMetricsShowNothingForeign() {
        List<String> ids = Stream.concat(
                        Stream.of(owner.id(), owner.keyId()), ownersNames().map(owners::get))
                .toList();

        assertThat(tenantsProbes().filter(probe -> probe.method().equals("GET") && !probe.namesAnId()))
                .isNotEmpty()
                .allSatisfy(probe -> assertThat(probe.send(stranger.client(), owners)
                                .body()
                                .toStringUtf8()
                                .replaceAll("\"detail\":\"[^\"]*\"", ""))
                        // Its own log has the ids that the outsider asked for.
                        .doesNotContain(probe.template().equals("/v1/audit") ? ids.subList(0, 2) : ids));
        assertThat(stack.as(null).get("/metrics").body().toStringUtf8()).doesNotContain(ids);
    }

    @Test
    void aTokenIsRefusedOutsideItsScopesAndItsSandbox() {
        for (String scope : SCOPES) {
            Client holder = owner.issue(owners.get("$sandbox"), List.of(scope));
            assertThat(probes.stream()
                            .filter(probe -> !probe.scope().equals(scope)
                                    && !probe.scope().equals("key")))
                    .allSatisfy(probe -> probe.send(holder, owners).expectProblem(403, "unauthorized", ""));
        }
        Client sibling = owner.issue(owner.client().create("{}"), SCOPES);
        assertThat(probes.stream().filter(probe -> SCOPES.contains(probe.scope())))
                .allSatisfy(
                        probe -> probe.send(sibling, owners).expect(probe.path().contains("$operation") ? 404 : 403));
    }

    @Test
    void theOperatorAndTenantsKeepToTheirOwnRoutes() {
        assertThat(probes)
                .allSatisfy(
                        probe -> probe.send(isOperators(probe) ? owner.client() : stack.as(Stack.OPERATOR_KEY), owners)
                                .expectProblem(403, "unauthorized", "operator's key"));
        for (String disguised : List.of(
                "/v1/%61dmin/tenants",
                "/v1/admin;x/tenants", "/v1/sandboxes/../admin/tenants", "//v1/admin/tenants/")) {
            assertThat(owner.client().get(disguised).status()).as(disguised).isIn(400, 403, 404);
        }
    }

    /** Shows that the refusals were the wall's and not the probes' own fault, and that the outsider changed nothing. */
    @AfterAll
    void theRightCredentialPassesEveryProbe() {
        assertThat(probes).allSatisfy(probe -> {
            Client client = isOperators(probe) ? stack.as(Stack.OPERATOR_KEY) : owner.client();
            boolean scoped = SCOPES.contains(probe.scope()) && !probe.path().contains("$operation");
            Reply reply =
                    probe.send(scoped ? owner.issue(owners.get("$sandbox"), List.of(probe.scope())) : client, owners);
            if (probe.template().endsWith("/terminal")) {
                reply.expectProblem(400, "invalid_request", "must open a WebSocket");
            } else if (probe.template().endsWith("/drain") && probe.method().equals("PUT")) {
                reply.expectProblem(409, "conflict", "This server has one host");
            } else {
                assertThat(reply.status()).as(reply.body()::toStringUtf8).isBetween(200, 204);
            }
        });
        stranger.client()
                .post("/v1/runs/" + strangers.get("$run") + "/cancel", "")
                .expect(200);
        for (Client client : List.of(stranger.client(), reissued())) {
            awaitEnds(client, "/v1/runs", "run_id");
            awaitEnds(client, "/v1/evaluations", "evaluation_id");
            awaitEnds(client, "/v1/template-builds", "build_id");
        }
    }

    /** The last probes revoke the owner's key. */
    private Client reissued() {
        Reply key = stack.as(Stack.OPERATOR_KEY).post(owner.adminPath() + "/keys", "{\"name\": \"third\"}");
        return stack.as(key.expect(201).path("api_key").asText());
    }

    /** Whatever went on would meet the faults that later tests put in the host. */
    private static void awaitEnds(Client client, String collection, String idField) {
        for (String id : client.get(collection).expect(200).findValuesAsText(idField)) {
            client.get(collection + "/" + id + "?wait=90").expect(200);
        }
    }

    /** Both tenants use the same idempotency keys, and upload the same bytes. */
    private Map<String, String> furnish(TestTenant tenant) {
        Client client = tenant.client();
        Map<String, String> ids =
                new HashMap<>(Map.of("$name", tenant.id() + "-box", "%tenant", tenant.id(), "%key", tenant.keyId()));
        String sandbox = make(client, "/v1/sandboxes", "{\"name\": \"%s-box\"}".formatted(tenant.id()), "sandbox_id");
        String path = "/v1/sandboxes/" + sandbox;
        client.write(sandbox, "file", "text");
        ids.put("$sandbox", sandbox);
        ids.put("$process", make(client, path + "/processes", "{\"command\": \"true\"}", "process_id"));
        ids.put("$watch", make(client, path + "/watches", "", "watch_id"));
        ids.put("$snapshot", make(client, path + "/snapshots", "", "snapshot_id"));
        ids.put("$artifact", make(client, "/v1/artifacts", "the same bytes", "artifact_id"));
        ids.put(
                "$secret",
                make(client, "/v1/secrets", "{\"value\": \"a test value\", \"hosts\": [\"one.test\"]}", "secret_id"));
        ids.put("$run", make(client, "/v1/runs", "{\"run_id\": \"%s-run\"}".formatted(tenant.id()), "run_id"));
        ids.put(
                "$evaluation",
                make(
                        client,
                        "/v1/evaluations",
                        "{\"source\": \"%s\", \"candidates\": [{\"name\": \"a\"}]}".formatted(sandbox),
                        "evaluation_id"));
        ids.put(
                "$operation",
                stack.catalog()
                        .database()
                        .sql("SELECT operation_id FROM sandboxes WHERE sandbox_id = ?", sandbox)
                        .query(String.class)
                        .single());
        ids.put("$build", make(client, "/v1/template-builds", "{\"name\": \"a\", \"image\": \"scratch\"}", "build_id"));
        ids.put("$template", tenant.id() + "-template");
        stack.catalog()
                .templates()
                .put(
                        ids.get("$template"),
                        stack.catalog().snapshots().resolve(tenant.id(), ids.get("$snapshot")),
                        null);
        ids.put("%sandbox", sandbox);
        ids.put("%snapshot", ids.get("$snapshot"));
        ids.put("%run", ids.get("$run"));
        return ids;
    }

    private static String make(Client client, String path, String body, String field) {
        Reply reply = client.post(path, body, "Idempotency-Key", field);
        assertThat(reply.status()).as(reply.body()::toStringUtf8).isIn(201, 202);
        return reply.json().path(field).asText();
    }

    private Stream<String> ownersNames() {
        return owners.keySet().stream().filter(name -> name.startsWith("$"));
    }

    private Stream<Probe> tenantsProbes() {
        return probes.stream().filter(probe -> !isOperators(probe));
    }

    private static boolean isOperators(Probe probe) {
        return probe.template().startsWith("/v1/admin/");
    }

    /** Every field of a schema, at any depth. */
    private Stream<String> fieldsOf(JsonNode schema) {
        return schema.findValuesAsText("$ref").stream()
                .map(reference -> document.at(reference.substring(1)))
                .flatMap(named -> Stream.concat(
                        named.path("properties").propertyStream().map(Map.Entry::getKey), fieldsOf(named)));
    }

    private static String withoutIds(Reply reply, Map<String, String> ids) {
        String text = reply.status() + " " + reply.json().path("code") + " "
                + reply.json().path("detail");
        return ids.values().stream().reduce(text, (rest, id) -> rest.replace(id, "ID"));
    }
}
