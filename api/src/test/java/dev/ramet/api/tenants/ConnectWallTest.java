package dev.ramet.api.tenants;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import dev.ramet.api.Client;
import dev.ramet.api.SharedStack;
import dev.ramet.api.Stack;
import dev.ramet.api.connect.ConnectCall;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.extension.ExtendWith;

/** Tries every Connect method with every wrong credential, and then with the right one. */
@ExtendWith(SharedStack.class)
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class ConnectWallTest {
    private static final List<String> SCOPES = List.of("info", "exec", "files", "fork", "preview");
    private static final Set<String> LISTINGS = Set.of("ListSandboxes", "ListSnapshots");
    private static final Pattern READS = Pattern.compile("(Get|List|Stat|Read|Follow|Watch)[A-Z].*");

    private final Stack stack;
    private final List<Line> probes;
    private final TestTenant owner;
    private final TestTenant stranger;
    private final Map<String, String> owners;
    private final Map<String, String> strangers;

    private record Line(String scope, String method, String request) {
        ConnectCall send(Client client, Map<String, String> ids) {
            return ConnectCall.json(client, method, Probe.fill(request, ids));
        }
    }

    ConnectWallTest(Stack stack) throws IOException {
        this.stack = stack;
        stack.host.before = _ -> {};
        stack.host.after = _ -> {};
        probes = Probe.linesOf("connect-wall.txt")
                .map(line -> line.split(" +", 3))
                .map(words -> new Line(words[0], words[1], words[2]))
                .toList();
        owner = TestTenant.create(stack, "connect-owner");
        stranger = TestTenant.create(stack, "connect-outsider");
        owners = furnish(owner);
        strangers = furnish(stranger);
    }

    @Test
    void everyIdOfEveryMethodHasAProbeWithTheOwners() {
        assertThat(ConnectCall.METHODS).allSatisfy(method -> {
            List<String> requests = probes.stream()
                    .filter(probe -> probe.method().equals(method.getName()))
                    .map(Line::request)
                    .toList();
            assertThat(idsIn(method.getInputType()))
                    .as(method.getName())
                    .isNotEmpty()
                    .allSatisfy(field -> assertThat(requests).anyMatch(request -> request.contains(field + "': '$")));
        });
    }

    @Test
    void anotherTenantsIdIsAnsweredAsAnUnknownOneIs() {
        Map<String, String> foreign = new HashMap<>(strangers);
        Map<String, String> unknown = new HashMap<>(strangers);
        owners.forEach((name, id) -> {
            if (name.startsWith("$")) {
                foreign.put(name, id);
                unknown.put(name, id.substring(0, id.length() - 1) + (id.endsWith("a") ? "b" : "a"));
            }
        });

        assertThat(probes).allSatisfy(probe -> {
            ConnectCall answer = probe.send(stranger.client(), foreign);
            if (LISTINGS.contains(probe.method())) {
                assertThat(answer.expectSuccess().toString()).doesNotContain(owners.values());
            } else {
                assertThat(withoutIds(answer, foreign))
                        .startsWith("not_found")
                        .isEqualTo(withoutIds(probe.send(stranger.client(), unknown), unknown));
            }
        });
    }

    @Test
    void aTokenIsRefusedOutsideItsScopesAndItsSandbox() {
        for (String scope : SCOPES) {
            Client holder = owner.issue(owners.get("$sandbox"), List.of(scope));
            assertThat(probes.stream().filter(probe -> !Set.of(scope, "key").contains(probe.scope())))
                    .allSatisfy(probe -> expectDenied(probe.send(holder, owners), ""));
        }
        Client sibling = owner.issue(owner.client().create("{}"), SCOPES);
        assertThat(probes).allSatisfy(probe -> expectDenied(probe.send(sibling, owners), "its own sandbox"));
    }

    @Test
    void neitherNobodyNorTheOperatorGetsIn() {
        assertThat(probes).allSatisfy(probe -> {
            probe.send(stack.as(null), owners).expectError(401, "unauthenticated", "unauthorized", "missing");
            expectDenied(probe.send(stack.as(Stack.OPERATOR_KEY), owners), "operator's key");
        });
    }

    @Test
    void restAndConnectShareOneRateLimit() {
        TestTenant limited = TestTenant.create(stack, "connect-limited");
        stack.as(Stack.OPERATOR_KEY)
                .patch(limited.adminPath(), "{\"requests_per_second\": 0.001}")
                .expect(200);
        limited.client().get("/v1/sandboxes").expect(200);

        assertThat(probes).allSatisfy(probe -> {
            ConnectCall refused = probe.send(limited.client(), owners);
            refused.expectError(429, "resource_exhausted", "rate_limited", "try again");
            assertThat(Integer.parseInt(refused.reply().headers().get("retry-after")))
                    .isBetween(500, 1000);
        });
    }

    @Test
    void theAuditLogReadsAsItDoesForRest() {
        TestTenant tenant = TestTenant.create(stack, "connect-audited");
        Client client = tenant.client();
        String id = ConnectCall.json(client, "CreateSandbox", "{'options': {'name': 'work'}}")
                .expectSuccess()
                .at("/sandbox/sandboxId")
                .asText();
        Client holder = tenant.issue(id, List.of("exec"));
        String process = ConnectCall.json(
                        holder, "StartProcess", "{'sandboxId': 'work', 'command': {'script': 'true'}}")
                .expectSuccess()
                .path("processId")
                .asText();
        ConnectCall.json(holder, "SignalProcess", "{'sandboxId': 'work', 'processId': '%s'}".formatted(process));
        ConnectCall.json(holder, "ReadFile", "{'sandboxId': 'work', 'path': 'file'}");
        ConnectCall.json(client, "DestroySandbox", "{'sandboxId': 'none'}");

        assertThat(eventsOf(client)
                        .filter(event -> !event.path("actor_kind").asText().equals("operator"))
                        .map(event -> Stream.of("actor_kind", "action", "target", "created_ids", "outcome")
                                .map(field -> event.path(field).toString().replace("\"", ""))
                                .collect(Collectors.joining(" "))
                                .replace(id, "ID")
                                .replace(process, "PROCESS")))
                .containsExactly(
                        "api_key createSandbox null [ID] ok",
                        "api_key issueToken ID [] ok",
                        "sandbox_token startProcess ID [PROCESS] ok",
                        "sandbox_token signalProcess ID/PROCESS [] ok",
                        "sandbox_token readFile ID [] unauthorized",
                        "api_key destroySandbox none [] sandbox_not_found");
    }

    /** Shows that the refusals were the wall's and not the probes' own fault, and that only mutations are audited. */
    @AfterAll
    void theRightCredentialPassesEveryProbe() {
        List<String> operationIds =
                stack.client.get("/v1/openapi.json").expect(200).findValuesAsText("operationId");
        assertThat(probes).allSatisfy(probe -> {
            Client client = SCOPES.contains(probe.scope())
                    ? owner.issue(owners.get("$sandbox"), List.of(probe.scope()))
                    : owner.client();
            ConnectCall call = probe.send(client, owners);
            call.expectSuccess();
            String requestId = call.reply().headers().get("x-request-id");
            assertThat(eventsOf(owner.client())
                            .filter(event -> event.path("request_id").asText().equals(requestId))
                            .map(event -> event.path("action").asText()))
                    .hasSize(READS.matcher(probe.method()).matches() ? 0 : 1)
                    .isSubsetOf(operationIds);
        });
    }

    private static Stream<JsonNode> eventsOf(Client client) {
        return client.get("/v1/audit?limit=1000").expect(200).path("events").valueStream();
    }

    private static void expectDenied(ConnectCall call, String cause) {
        call.expectError(403, "permission_denied", "unauthorized", cause);
    }

    private static Map<String, String> furnish(TestTenant tenant) {
        Client client = tenant.client();
        String name = tenant.id() + "-box";
        String sandbox = client.create("{\"name\": \"%s\"}".formatted(name));
        JsonNode process =
                client.act(sandbox, "processes", "{\"command\": \"true\"}").expect(201);
        JsonNode secret = client.post("/v1/secrets", "{\"value\": \"a test value\", \"hosts\": [\"one.test\"]}")
                .expect(201);
        String snapshot = client.snapshot(sandbox);
        return Map.of(
                "$name", name,
                "$sandbox", sandbox,
                "%sandbox", sandbox,
                "$snapshot", snapshot,
                "%snapshot", snapshot,
                "$process", process.path("process_id").asText(),
                "$secret", secret.path("secret_id").asText());
    }

    /** At any depth. */
    private static Stream<String> idsIn(Descriptor message) {
        return message.getFields().stream()
                .flatMap(field -> field.getJavaType() == FieldDescriptor.JavaType.MESSAGE
                        ? idsIn(field.getMessageType())
                        : Stream.of(field.getName()).filter(name -> name.endsWith("_id")));
    }

    private static String withoutIds(ConnectCall call, Map<String, String> ids) {
        JsonNode error = call.error();
        String text =
                error.path("code").asText() + " " + error.at("/details/0/debug/code") + " " + error.path("message");
        return ids.values().stream().reduce(text, (rest, id) -> rest.replace(id, "ID"));
    }
}
