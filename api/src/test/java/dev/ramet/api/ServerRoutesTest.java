package dev.ramet.api;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(SharedStack.class)
class ServerRoutesTest {
    private final Stack stack;

    ServerRoutesTest(Stack stack) {
        this.stack = stack;
    }

    @Test
    void openApiDescribesWhatIsServed() {
        JsonNode document = stack.as(null).get("/v1/openapi.json").expect(200);
        JsonNode schemas = document.at("/components/schemas");

        assertThat(document.at("/components/securitySchemes/bearer/scheme").asText())
                .isEqualTo("bearer");
        assertThat(schemas.at("/Sandbox/properties").fieldNames())
                .toIterable()
                .containsExactlyInAnyOrderElementsOf(stack.client.sandbox(stack.client.create("{}"))::fieldNames);
        assertThat(schemas.at("/Sandbox/required").toString())
                .contains("sandbox_id")
                .doesNotContain("parent_id");
        assertThat(schemas.at("/Operation/properties/error/nullable").asBoolean())
                .isTrue();
        assertThat(schemas.at("/CommandRequest/properties/command/oneOf")).hasSize(2);
        assertThat(document.findValuesAsText("$ref"))
                .isNotEmpty()
                .allSatisfy(reference -> assertThat(
                                document.at(reference.substring(1)).isObject())
                        .as(reference)
                        .isTrue());
        assertThat(document.findValues("responses"))
                .hasSameSizeAs(document.findValues("operationId"))
                .allSatisfy(responses -> assertThat(responses.at("/4XX/content").has("application/problem+json"))
                        .isTrue());
        assertThat(document.findValuesAsText("operationId"))
                .as("the audit log and the metrics name a route by its method, so no two may share a name")
                .noneMatch(name -> name.contains("_"));
        assertThat(document.toString()).doesNotContain("*/*");
    }

    @Test
    void templatesAreListedAndRequestsCounted() {
        assertThat(stack.client.get("/v1/templates").expect(200).toString())
                .isEqualTo(
                        "{\"templates\":[{\"name\":\"base\",\"min_disk_mib\":1024,\"built_in\":true,"
                                + "\"vcpus\":null,\"memory_mib\":null,\"disk_mib\":null,\"build_id\":null,\"created_at\":null}]}");

        assertThat(stack.as(null).get("/metrics").body().toStringUtf8())
                .contains(
                        "ramet_http_requests_seconds_count{route=\"listTemplates\",status=\"200\"}",
                        "ramet_sandboxes{state=\"running\"}");
    }
}
