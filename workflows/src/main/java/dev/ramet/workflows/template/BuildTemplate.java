package dev.ramet.workflows.template;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonAnySetter;
import dev.ramet.workflows.Payload;
import dev.ramet.workflows.network.EgressInput;
import dev.ramet.workflows.network.NetworkInput;
import dev.ramet.workflows.network.SecretInput;
import io.temporal.workflow.WorkflowInterface;
import io.temporal.workflow.WorkflowMethod;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Builds a template from a Dockerfile or an image. A public contract: docs/builds.md gives the defaults. */
@WorkflowInterface
public interface BuildTemplate {
    String TYPE = "ramet.BuildTemplate";

    @WorkflowMethod(name = TYPE)
    Result build(Request request);

    /**
     * Admission refuses {@code unknownFields}. Decoding must not, or an older worker could not replay.
     *
     * @param buildId stands for all the rest, which REST has admitted already
     */
    @Payload
    record Request(
            @Nullable String tenantId,
            @Nullable String idempotencyKey,
            @Nullable String buildId,
            @Nullable String name,
            @Nullable String dockerfile,
            @Nullable String contextArtifactId,
            @Nullable String image,
            @Nullable String imageArtifactId,
            @Nullable Map<String, String> buildArgs,
            @Nullable String target,
            @Nullable Map<String, SecretInput> registryAuth,
            @Nullable Object start,
            @Nullable Object ready,
            @Nullable Double readyTimeout,
            @Nullable Integer vcpus,
            @Nullable Integer memoryMib,
            @Nullable Integer diskMib,
            @Nullable Boolean noCache,
            @Nullable Double timeout,
            @Nullable EgressInput egress,
            @Nullable Map<String, SecretInput> secrets,
            @JsonAnySetter @JsonAnyGetter Map<String, Object> unknownFields)
            implements NetworkInput {
        public static Request referringTo(@Nullable String tenantId, String buildId) {
            return new Request(
                    tenantId, null, buildId, null, null, null, null, null, null, null, null, null, null, null, null,
                    null, null, null, null, null, null, Map.of());
        }

        @Override
        public @Nullable Boolean apiAccess() {
            return null;
        }
    }

    @Payload
    record Result(String buildId, String name) {}
}
