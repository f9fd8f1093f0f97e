package dev.ramet.api;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(SharedStack.class)
class ArtifactRoutesTest {
    @Test
    void anUploadIsReadBackByteForByte(Stack stack) {
        byte[] content = new byte[3_000_000];
        new Random(1).nextBytes(content);

        JsonNode stored = stack.client.send("POST", "/v1/artifacts", content).expect(201);
        JsonNode again = stack.client.send("POST", "/v1/artifacts", content).expect(201);

        assertThat(again).isEqualTo(stored);
        assertThat(stored.path("size_bytes").asInt()).isEqualTo(content.length);
        assertThat(stack.client
                        .get("/v1/artifacts/" + stored.path("artifact_id").asText())
                        .body()
                        .toByteArray())
                .isEqualTo(content);
    }

    @Test
    void aSandboxTokenCanNeitherStoreNorRead(Stack stack) {
        String id = stack.client
                .send("POST", "/v1/artifacts", new byte[1])
                .expect(201)
                .path("artifact_id")
                .asText();
        Client token = stack.as(
                stack.client.sandbox(stack.client.create("{}")).path("token").asText());

        assertThat(token.send("POST", "/v1/artifacts", new byte[1]).status()).isEqualTo(403);
        assertThat(token.get("/v1/artifacts/" + id).status()).isEqualTo(403);
        assertThat(stack.client.get("/v1/artifacts/" + id + "x").status()).isEqualTo(404);
    }
}
