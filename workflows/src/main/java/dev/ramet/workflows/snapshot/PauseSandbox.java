package dev.ramet.workflows.snapshot;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonAnySetter;
import dev.ramet.workflows.Payload;
import io.temporal.workflow.WorkflowInterface;
import io.temporal.workflow.WorkflowMethod;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Stores a sandbox and ends its VM. A public contract: docs/workflows.md gives the defaults. */
@WorkflowInterface
public interface PauseSandbox {
    String TYPE = "ramet.PauseSandbox";

    @WorkflowMethod(name = TYPE)
    Result pause(Request request);

    /** With {@code ifIdle}, a sandbox that has not been idle for its idle timeout is left running. */
    @Payload
    record Request(
            @Nullable String tenantId,
            @Nullable String idempotencyKey,
            @Nullable String sandbox,
            @Nullable Boolean ifIdle,
            @JsonAnySetter @JsonAnyGetter Map<String, Object> unknownFields) {}

    @Payload
    record Result(String operationId, String sandboxId) {}
}
