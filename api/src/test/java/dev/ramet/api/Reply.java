package dev.ramet.api;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.protobuf.ByteString;
import java.io.IOException;
import java.util.Map;

/** An HTTP response, with the checks that many tests share. */
public record Reply(int status, Map<String, String> headers, ByteString body) {
    public JsonNode json() {
        try {
            return new ObjectMapper().readTree(body.toByteArray());
        } catch (IOException e) {
            throw new AssertionError("Not JSON: " + body.toStringUtf8(), e);
        }
    }

    public JsonNode expect(int expected) {
        assertThat(status).as(() -> body.toStringUtf8()).isEqualTo(expected);
        assertThat(headers.get("x-request-id")).isNotBlank();
        return json();
    }

    public JsonNode expectProblem(int expected, String code, String cause) {
        JsonNode problem = expect(expected);
        assertThat(headers.get("content-type")).startsWith("application/problem+json");
        assertThat(problem.path("code").asText()).isEqualTo(code);
        assertThat(problem.path("type").asText()).isEqualTo("urn:ramet:problem:" + code);
        assertThat(problem.path("status").asInt()).isEqualTo(expected);
        assertThat(problem.path("detail").asText()).contains(cause).doesNotContain("java.", "jackson", "dev.ramet");
        assertThat(problem.path("request_id").asText()).isEqualTo(headers.get("x-request-id"));
        return problem;
    }
}
