package dev.ramet.workflows.snapshot;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonAnySetter;
import dev.ramet.workflows.Payload;
import io.temporal.workflow.WorkflowInterface;
import io.temporal.workflow.WorkflowMethod;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Deletes a snapshot. A public contract: docs/workflows.md gives the defaults. */
@WorkflowInterface
public interface DeleteSnapshot {
    String TYPE = "ramet.DeleteSnapshot";

    @WorkflowMethod(name = TYPE)
    Result delete(Request request);

    /** Admission refuses {@code unknownFields}. */
    @Payload
    record Request(
            @Nullable String tenantId,
            @Nullable String idempotencyKey,
            @Nullable String snapshotId,
            @JsonAnySetter @JsonAnyGetter Map<String, Object> unknownFields) {}

    @Payload
    record Result(String operationId, String snapshotId) {}
}
