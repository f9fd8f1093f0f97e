package dev.ramet.workflows.sandbox;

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

/** Starts one sandbox from a template. A public contract: docs/workflows.md gives the defaults. */
@WorkflowInterface
public interface CreateSandbox {
    String TYPE = "ramet.CreateSandbox";

    @WorkflowMethod(name = TYPE)
    Result create(Request request);

    /** Admission refuses {@code unknownFields}. Decoding must not, or an older worker could not replay. */
    @Payload
    record Request(
            @Nullable String tenantId,
            @Nullable String idempotencyKey,
            @Nullable String template,
            @Nullable Integer vcpus,
            @Nullable Integer memoryMib,
            @Nullable Integer diskMib,
            @Nullable String name,
            @Nullable Map<String, String> env,
            @Nullable Map<String, String> labels,
            @Nullable Double capacityTimeout,
            @Nullable Double idleTimeout,
            @Nullable Double maxLifetime,
            @Nullable Boolean autoResume,
            @Nullable EgressInput egress,
            @Nullable Map<String, SecretInput> secrets,
            @Nullable Boolean apiAccess,
            @JsonAnySetter @JsonAnyGetter Map<String, Object> unknownFields)
            implements NetworkInput {}

    @Payload
    record Result(String operationId, String sandboxId) {}
}
