package dev.ramet.workflows.sandbox;

import dev.ramet.workflows.Payload;
import io.temporal.workflow.WorkflowInterface;
import io.temporal.workflow.WorkflowMethod;
import org.jspecify.annotations.Nullable;

/** Destroys a sandbox in any state. A public contract: docs/workflows.md gives the defaults. */
@WorkflowInterface
public interface DestroySandbox {
    String TYPE = "ramet.DestroySandbox";

    @WorkflowMethod(name = TYPE)
    Result destroy(Request request);

    /** {@code sandbox} is an id or a name. */
    @Payload
    record Request(
            @Nullable String tenantId,
            @Nullable String idempotencyKey,
            @Nullable String sandbox) {}

    @Payload
    record Result(String operationId, String sandboxId) {}
}
