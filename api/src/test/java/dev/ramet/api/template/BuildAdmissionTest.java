package dev.ramet.api.template;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.ramet.api.Client;
import dev.ramet.api.SharedStack;
import dev.ramet.api.Stack;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@ExtendWith(SharedStack.class)
class BuildAdmissionTest {
    private static final String BUILDS = "/v1/template-builds";

    private final Stack stack;
    private final Client client;

    BuildAdmissionTest(Stack stack) {
        this.stack = stack;
        this.client = stack.client;
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            "name": "a"                                          | exactly one of dockerfile
            "name": "a/b", "image": "x"                          | name: must be 1 to 128
            "name": "base", "image": "x"                         | is a built-in template's
            "name": "a", "image": "X"                            | image: 'X' is not an image's name
            "name": "a", "image": "x", "target": "t"             | dockerfile: is needed
            "name": "a", "dockerfile": "FROM x", "target": "t"   | has no stage 't'
            "name": "a", "dockerfile": "FROM x\\nRUM y"          | line 2: 'RUM'
            "name": "a", "image_artifact_id": "none"             | image_artifact_id: There is no artifact
            "name": "a", "image": "x", "timeout": 0              | timeout: must be more than 0
            "name": "a", "image": "x", "memory_mib": 1           | memory_mib: must be from
            "name": "a", "image": "x", "api_access": true        | api_access: unknown field
            "name": "a", "image": "x", "registry_auth": {"a/b": {}} | is not a registry's HOST
            "name": "a", "image": "x", "registry_auth": {"one.test": {"username": "u"}} | password: must not be missing
            """)
    void aBadRequestRecordsNothing(String fields, String cause) {
        JsonNode before = client.get(BUILDS + "?limit=1000").expect(200);

        client.post(BUILDS, "{" + fields + "}").expectProblem(400, "invalid_request", cause);

        assertThat(client.get(BUILDS + "?limit=1000").expect(200).path("builds"))
                .hasSameSizeAs(before.path("builds"));
    }

    @Test
    void aSecretGoesOnlyToARegistryOfItsHosts() {
        String secretId = client.post("/v1/secrets", "{\"value\": \"user:password\", \"hosts\": [\"one.test\"]}")
                .expect(201)
                .path("secret_id")
                .asText();

        client.post(
                        BUILDS,
                        "{\"name\": \"a\", \"image\": \"scratch\", \"registry_auth\": {\"two.test\": {\"secret_id\": \"%s\"}}}"
                                .formatted(secretId))
                .expectProblem(400, "invalid_request", "not for that host");
    }

    @Test
    void aKeyGivesOneBuildWhosePasswordGoesWithItsEnd() {
        String body = """
                {"name": "once", "dockerfile": "FROM ramet:none", "registry_auth": {"once.test": {"username": "u", "password": "%s"}}}
                """;
        String id = client.post(BUILDS, body.formatted("one"), "Idempotency-Key", "build")
                .expect(201)
                .path("build_id")
                .asText();
        JsonNode ended = client.get(BUILDS + "/" + id + "?wait=90").expect(200);

        assertThat(ended.at("/error/detail").asText()).startsWith("Dockerfile, line 1: template: 'none' is unknown");
        assertThat(client.post(BUILDS, body.formatted("one"), "Idempotency-Key", "build")
                        .expect(201)
                        .path("finished_at"))
                .isEqualTo(ended.path("finished_at"));
        client.post(BUILDS, body.formatted("two"), "Idempotency-Key", "build")
                .expectProblem(409, "conflict", "different request");
        stack.catalog().secrets().eraseUnused();
        assertThat(stack.catalog()
                        .database()
                        .sql("SELECT COUNT(*) FROM secrets WHERE hosts LIKE '%once.test%'")
                        .query(Integer.class)
                        .single())
                .isZero();
    }
}
