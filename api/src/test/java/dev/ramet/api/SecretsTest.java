package dev.ramet.api;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import com.fasterxml.jackson.databind.JsonNode;
import dev.ramet.activities.fixtures.PostgresServer;
import dev.ramet.activities.fixtures.TestEngine;
import dev.ramet.activities.worker.TemporalWorker;
import dev.ramet.proto.host.InjectedSecret;
import dev.ramet.proto.host.NetworkSettings;
import dev.ramet.workflows.Problem;
import io.temporal.client.WorkflowFailedException;
import java.io.BufferedReader;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@ExtendWith(SharedStack.class)
class SecretsTest {
    private final Stack stack;
    private final Client client;
    private final String value = "sk-" + UUID.randomUUID();

    SecretsTest(Stack stack) {
        this.stack = stack;
        this.client = stack.client;
    }

    @Test
    void aValueReachesTheHostAndNoAnswerHistoryOrFile() throws IOException {
        JsonNode created = client.post("/v1/sandboxes", secret(value)).expect(201);
        String id = created.path("sandbox_id").asText();
        String child = client.act(id, "forks", "")
                .expect(201)
                .at("/sandboxes/0/sandbox_id")
                .asText();
        client.snapshot(id);

        NetworkSettings settings = stack.networkOf(child);
        assertThat(settings.getSecretsList())
                .containsExactly(InjectedSecret.newBuilder()
                        .setName("KEY")
                        .setPlaceholder(created.at("/secrets/KEY/placeholder").asText())
                        .setValue(value)
                        .addHosts("one.test")
                        .build());
        assertThat(settings.getAuthority()).isEqualTo(stack.networkOf(id).getAuthority());
        assertThat(settings.getAuthority().getCertificatePem()).startsWith("-----BEGIN CERTIFICATE");
        assertThat(created.toString()).doesNotContain(value);
        assertThat(filesWith(value)).isEmpty();
        assertThat(filesWith(stack.secretIdOf(id, "KEY")))
                .as("the search sees both the catalog and Temporal's history")
                .anyMatch(name -> name.startsWith("catalog.db") || name.contains("/pg_wal/"))
                .anyMatch(name -> name.startsWith("temporal"));
    }

    @Test
    void aRetryReplaysEvenAfterErasureAndAnotherValueIsAConflict() {
        String id = client.post("/v1/sandboxes", secret(value), "Idempotency-Key", "retried secret")
                .expect(201)
                .path("sandbox_id")
                .asText();
        String secretId = stack.secretIdOf(id, "KEY");
        client.delete("/v1/sandboxes/" + id).expect(204);
        assertThat(stack.keepsSecret(secretId)).isFalse();

        JsonNode replayed = client.post("/v1/sandboxes", secret(value), "Idempotency-Key", "retried secret")
                .expect(201);
        client.post("/v1/sandboxes", secret(value + "2"), "Idempotency-Key", "retried secret")
                .expectProblem(409, "conflict", "different request");

        assertThat(replayed.path("sandbox_id").asText()).isEqualTo(id);
        assertThat(stack.keepsSecret(secretId)).isFalse();
    }

    @Test
    void aRotationKeepsThePlaceholderAndTheOldValueGoesWithItsLastSnapshot() {
        String id = client.create(secret(value));
        String oldId = stack.secretIdOf(id, "KEY");
        InjectedSecret before = stack.networkOf(id).getSecrets(0);
        String snapshot = client.snapshot(id);
        client.act(id, "pause", "").expect(200);
        client.patch("/v1/sandboxes/" + id, secret("the-new-value")).expect(200);
        assertThat(stack.keepsSecret(oldId)).isTrue();

        String restored = client.post("/v1/snapshots/" + snapshot + "/restores", "")
                .expect(201)
                .at("/sandboxes/0/sandbox_id")
                .asText();
        assertThat(stack.networkOf(restored).getSecretsList()).containsExactly(before);
        client.patch("/v1/sandboxes/" + restored, "{\"secrets\": {}}").expect(200);
        assertThat(stack.networkOf(restored).getSecretsList()).isEmpty();
        client.delete("/v1/snapshots/" + snapshot).expect(204);
        assertThat(stack.keepsSecret(oldId)).isFalse();

        client.act(id, "resume", "").expect(200);
        assertThat(stack.networkOf(id).getSecretsList())
                .containsExactly(before.toBuilder().setValue("the-new-value").build());
    }

    @Test
    void aDirectStartTakesAStoredSecretOfItsOwnTenantAndNoValue() {
        String body = "{\"value\": \"%s\", \"hosts\": [\"*.One.test\"]}".formatted(value);
        JsonNode stored =
                client.post("/v1/secrets", body, "Idempotency-Key", "stored").expect(201);
        Map<String, ?> byId =
                Map.of("KEY", Map.of("secret_id", stored.path("secret_id").asText()));
        assertThat(client.post("/v1/secrets", body, "Idempotency-Key", "stored").expect(201))
                .isEqualTo(stored);
        assertThat(stored.path("hosts")).hasToString("[\"*.one.test\"]");
        assertThat(stack.keepsSecret(stored.path("secret_id").asText())).isTrue();

        String id = createDirectly(Map.of("secrets", byId, "egress", Map.of("allow", List.of())));
        assertThat(stack.networkOf(id).getSecrets(0).getValue()).isEqualTo(value);
        assertThat(stack.networkOf(id).getOpen()).isFalse();

        stack.catalog().tenants().registerApiKey("stranger", "test", "ramet_" + "5e".repeat(24));
        assertThat(refusalOf(Map.of("tenant_id", "stranger", "secrets", byId))).startsWith("not_found: secrets.KEY");
        assertThat(refusalOf(Map.of("secrets", Map.of("KEY", Map.of("value", "typed-by-mistake")))))
                .startsWith("invalid_request: secrets.KEY.value")
                .contains("history", "POST /v1/secrets")
                .doesNotContain("typed-by-mistake");
        assertThat(refusalOf(Map.of("egress", Map.of("deny", List.of())))).endsWith("egress.deny: unknown field");
    }

    @Test
    void aVariableIsEitherASecretOrInEnvWhicheverIsInherited() {
        String withEnv = client.create("{\"env\": {\"KEY\": \"plain\"}}");

        assertThat(List.of(
                        client.act(withEnv, "forks", secret(value)),
                        client.patch("/v1/sandboxes/" + withEnv, secret(value)),
                        client.act(client.create(secret(value)), "forks", "{\"env\": {\"KEY\": \"plain\"}}")))
                .allSatisfy(reply -> reply.expectProblem(400, "invalid_request", "secrets.KEY: is also in"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            "K": {"value": "hush", "hosts": ["a.test"]}                   | secrets.K.value: must be at least 8 bytes
            "K": {"value": "hush-hush\\n", "hosts": ["a.test"]}           | secrets.K.value: goes into a header
            "K": {"value": " hush-hush", "hosts": ["a.test"]}             | secrets.K.value: goes into a header
            "K": {"value": hushhush, "hosts": ["a.test"]}                 | must be in double quotes
            "K": {"hosts": ["a.test"]}                                    | secrets.K.value: must not be missing
            "K": {"value": "hush-hush"}                                   | secrets.K.hosts: must name at least one
            "K": {"value": "hush-hush", "hosts": ["*"]}                   | secrets.K.hosts.0: '*' cannot be
            "K": {"value": "hush-hush", "secret_id": "x"}                 | secrets.K: must have either
            "K": {"secret_id": "hush-hush"}                               | secrets.K.secret_id: must be an id
            "K": "hush-hush"                                              | secrets.K: must be a JSON object
            "hush-hush": {"value": "12345678", "hosts": ["a.test"]}       | a key must be a variable's name
            "PIP_CERT": {"value": "hush-hush", "hosts": ["a.test"]}       | a variable that Ramet sets
            "RAMET_API_KEY": {"value": "hush-hush", "hosts": ["a.test"]}  | a variable that api_access sets
            """)
    void aBadSecretIsRefusedWithoutBeingQuoted(String entry, String cause) {
        JsonNode problem = client.post("/v1/sandboxes", "{\"api_access\": true, \"secrets\": {" + entry + "}}")
                .expectProblem(400, "invalid_request", cause);

        assertThat(problem.toString()).doesNotContain("hush");
    }

    /** From another process, because closing a database's file here would drop SQLite's locks on it. */
    private List<String> filesWith(String text) throws IOException {
        List<String> command = new ArrayList<>(List.of("grep", "-rlsF", "-e", text, "."));
        if (TestEngine.chosen() == TestEngine.POSTGRESQL) {
            command.add(PostgresServer.shared().folder().toString());
        }
        Process grep =
                new ProcessBuilder(command).directory(stack.folder().toFile()).start();
        try (BufferedReader names = grep.inputReader(UTF_8)) {
            return names.lines().map(name -> name.replaceFirst("^\\./", "")).toList();
        }
    }

    private String createDirectly(Map<String, ?> input) {
        return stack.bean(TemporalWorker.class)
                .startOrJoin("ramet.CreateSandbox", UUID.randomUUID().toString(), input)
                .getResult(JsonNode.class)
                .path("sandbox_id")
                .asText();
    }

    private String refusalOf(Map<String, ?> input) {
        Problem problem = Problem.of(catchThrowableOfType(WorkflowFailedException.class, () -> createDirectly(input)));
        return problem.code().wireName() + ": " + problem.detail();
    }

    private static String secret(String value) {
        return "{\"secrets\": {\"KEY\": {\"value\": \"%s\", \"hosts\": [\"one.test\"]}}}".formatted(value);
    }
}
