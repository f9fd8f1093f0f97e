package dev.ramet.api;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import io.grpc.StatusRuntimeException;
import io.temporal.client.WorkflowClient;
import io.temporal.client.WorkflowClientOptions;
import io.temporal.serviceclient.WorkflowServiceStubs;
import io.temporal.serviceclient.WorkflowServiceStubsOptions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TemporalClusterTest {
    private static final String SERVER_NAME = "temporal.test";

    @TempDir
    private Path folder;

    private final int port = TemporalServer.freePort();

    @Test
    void apiWorksInItsNamespaceBehindMutualTlsAndFollowsRotations() throws Exception {
        for (String name : List.of("server", "client", "renewed")) {
            makeIdentity(name);
        }
        Files.writeString(file("api-key"), "first\n");
        try (Stack stack = new Stack(
                "--ramet.temporal-address=127.0.0.1:" + port,
                "--ramet.temporal-namespace=" + TemporalServer.OTHER_NAMESPACE,
                "--ramet.temporal-ca-file=" + file("server.crt"),
                "--ramet.temporal-cert-file=" + file("client.crt"),
                "--ramet.temporal-key-file=" + file("client.key"),
                "--ramet.temporal-server-name=" + SERVER_NAME,
                "--ramet.temporal-api-key-file=" + file("api-key"))) {
            try (TemporalFront front = front(stack, "client", "first")) {
                stack.startAll();
                assertWorks(stack);
                assertThat(List.of(
                                isServing("server.crt", SERVER_NAME),
                                isServing("client.crt", SERVER_NAME),
                                isServing("server.crt", "other.test")))
                        .containsExactly(true, false, false);

                front.apiKey = "second";
                stack.client.get("/readyz").expectProblem(503, "unavailable", "Temporal");
                Files.writeString(file("api-key"), "second\n");
                stack.awaitReady();
            }
            try (var _ = front(stack, "renewed", "second")) {
                assertThat(isServing("server.crt", SERVER_NAME)).isFalse();
                Files.copy(file("renewed.crt"), file("client.crt"), StandardCopyOption.REPLACE_EXISTING);
                Files.copy(file("renewed.key"), file("client.key"), StandardCopyOption.REPLACE_EXISTING);
                stack.awaitReady();
                assertWorks(stack);
                stack.stopApi();
            }
        }
    }

    @Test
    void badSettingsAreRefusedByName() throws IOException {
        Path junk = Files.writeString(file("junk"), "not a key");

        assertThatThrownBy(() -> new TemporalSettings("a:1", "n", null, null, junk, null, null, null))
                .hasMessageContaining("need each other");
        assertThatThrownBy(() -> new TemporalSettings("a:1", "n", false, junk, null, null, null, null))
                .hasMessageContaining("--ramet.temporal-tls=false");
        assertThatThrownBy(new TemporalSettings("a:1", "n", null, junk, null, null, null, null)::connection)
                .hasMessageContainingAll("--ramet.temporal-ca-file", "junk");
        assertThatThrownBy(new TemporalSettings("a:1", "n", null, null, null, null, null, junk)::connection)
                .hasMessageContainingAll("--ramet.temporal-api-key-file", "junk")
                .hasMessageNotContaining("not a key");
        assertThat(new TemporalSettings("a:1", "n", null, null, null, null, null, junk).temporalTls())
                .isTrue();
    }

    private void assertWorks(Stack stack) {
        String id = stack.client.create("{}");
        String workflowId = stack.catalog()
                .database()
                .sql("SELECT workflow_id FROM operations JOIN sandboxes USING (operation_id) WHERE sandbox_id = ?", id)
                .query(String.class)
                .single();
        WorkflowServiceStubs direct = WorkflowServiceStubs.newServiceStubs(WorkflowServiceStubsOptions.newBuilder()
                .setTarget(stack.temporal.address())
                .build());
        try {
            WorkflowClientOptions options = WorkflowClientOptions.newBuilder()
                    .setNamespace(TemporalServer.OTHER_NAMESPACE)
                    .build();
            assertThat(WorkflowClient.newInstance(direct, options)
                            .newUntypedWorkflowStub(workflowId)
                            .getResult(JsonNode.class)
                            .toString())
                    .contains(id);
        } finally {
            direct.shutdownNow();
        }
    }

    private boolean isServing(String trusted, String serverName) {
        TemporalSettings settings = new TemporalSettings(
                "127.0.0.1:" + port,
                "default",
                null,
                file(trusted),
                file("client.crt"),
                file("client.key"),
                serverName,
                file("api-key"));
        WorkflowServiceStubs service =
                WorkflowServiceStubs.newServiceStubs(settings.connection().build());
        try {
            service.healthCheck();
            return true;
        } catch (StatusRuntimeException _) {
            return false;
        } finally {
            service.shutdownNow();
        }
    }

    private TemporalFront front(Stack stack, String trusted, String apiKey) throws IOException {
        return new TemporalFront(port, stack.temporal.address(), file("server"), file(trusted), apiKey);
    }

    private void makeIdentity(String name) throws IOException, InterruptedException {
        String script = """
                openssl req -x509 -newkey rsa:2048 -nodes -days 1 -subj "/CN=$0" -addext "subjectAltName=DNS:$1" \
                    -keyout "$0.key" -out "$0.crt"
                # A client's key in PKCS #1, as cert-manager writes it.
                [ "$0" != client ] || openssl rsa -traditional -in client.key -out client.key
                """;
        assertThat(new ProcessBuilder("sh", "-ec", script, name, SERVER_NAME)
                        .directory(folder.toFile())
                        .redirectError(ProcessBuilder.Redirect.DISCARD)
                        .start()
                        .waitFor())
                .isZero();
    }

    private Path file(String name) {
        return folder.resolve(name);
    }
}
