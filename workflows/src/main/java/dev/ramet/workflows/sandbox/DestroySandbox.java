package dev.ramet.workflows.sandbox;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonAnySetter;
import dev.ramet.workflows.Payload;
import io.temporal.workflow.WorkflowInterface;
import io.temporal.workflow.WorkflowMethod;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Destroys a sandbox in any state. A public contract: docs/workflows.md gives the defaults. */
@WorkflowInterface
public interface DestroySandbox {
    String TYPE = "ramet.DestroySandbox";

    @WorkflowMethod(name = TYPE)
    Result destroy(Request request);

    /** {@code sandbox} is an id or a name. Admission refuses {@code unknownFields}. */
    @Payload
    record Request(
            @Nullable String tenantId,
            @Nullable String idempotencyKey,
            @Nullable String sandbox,
            @JsonAnySetter @JsonAnyGetter Map<String, Object> unknownFields) {}

    @Payload
    record Result(String operationId, String sandboxId) {}
}
