package dev.ramet.workflows.snapshot;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonAnySetter;
import dev.ramet.workflows.Payload;
import io.temporal.workflow.WorkflowInterface;
import io.temporal.workflow.WorkflowMethod;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Replaces a sandbox's VM with one from a snapshot. A public contract: docs/workflows.md gives the defaults. */
@WorkflowInterface
public interface RollbackSandbox {
    String TYPE = "ramet.RollbackSandbox";

    @WorkflowMethod(name = TYPE)
    Result rollback(Request request);

    /** {@code sandbox} is an id or a name. */
    @Payload
    record Request(
            @Nullable String tenantId,
            @Nullable String idempotencyKey,
            @Nullable String sandbox,
            @Nullable String snapshotId,
            @Nullable Double capacityTimeout,
            @Nullable Boolean diskOnly,
            @JsonAnySetter @JsonAnyGetter Map<String, Object> unknownFields) {}

    @Payload
    record Result(String operationId, String sandboxId) {}
}
