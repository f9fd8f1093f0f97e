package dev.ramet.workflows.snapshot;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonAnySetter;
import dev.ramet.workflows.Payload;
import io.temporal.workflow.WorkflowInterface;
import io.temporal.workflow.WorkflowMethod;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Stores a running or paused sandbox. A public contract: docs/workflows.md gives the defaults. */
@WorkflowInterface
public interface SnapshotSandbox {
    String TYPE = "ramet.SnapshotSandbox";

    @WorkflowMethod(name = TYPE)
    Result snapshot(Request request);

    /** {@code sandbox} is an id or a name. */
    @Payload
    record Request(
            @Nullable String tenantId,
            @Nullable String idempotencyKey,
            @Nullable String sandbox,
            @Nullable String name,
            @JsonAnySetter @JsonAnyGetter Map<String, Object> unknownFields) {}

    @Payload
    record Result(String operationId, String snapshotId) {}
}
