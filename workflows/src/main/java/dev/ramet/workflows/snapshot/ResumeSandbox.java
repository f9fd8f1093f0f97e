package dev.ramet.workflows.snapshot;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonAnySetter;
import dev.ramet.workflows.Payload;
import io.temporal.workflow.WorkflowInterface;
import io.temporal.workflow.WorkflowMethod;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Gives a paused sandbox a VM again. A public contract: docs/workflows.md gives the defaults. */
@WorkflowInterface
public interface ResumeSandbox {
    String TYPE = "ramet.ResumeSandbox";

    @WorkflowMethod(name = TYPE)
    Result resume(Request request);

    /** {@code sandbox} is an id or a name. */
    @Payload
    record Request(
            @Nullable String tenantId,
            @Nullable String idempotencyKey,
            @Nullable String sandbox,
            @Nullable Double capacityTimeout,
            @Nullable Boolean diskOnly,
            @JsonAnySetter @JsonAnyGetter Map<String, Object> unknownFields) {}

    @Payload
    record Result(String operationId, String sandboxId) {}
}
