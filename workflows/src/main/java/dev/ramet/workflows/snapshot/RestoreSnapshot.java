package dev.ramet.workflows.snapshot;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonAnySetter;
import dev.ramet.workflows.Payload;
import dev.ramet.workflows.network.EgressInput;
import dev.ramet.workflows.network.NetworkInput;
import dev.ramet.workflows.network.SecretInput;
import io.temporal.workflow.WorkflowInterface;
import io.temporal.workflow.WorkflowMethod;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Starts sandboxes from a snapshot, all or nothing. A public contract: docs/workflows.md gives the defaults. */
@WorkflowInterface
public interface RestoreSnapshot {
    String TYPE = "ramet.RestoreSnapshot";

    @WorkflowMethod(name = TYPE)
    Result restore(Request request);

    /** What is not given is inherited from the snapshot. */
    @Payload
    record Request(
            @Nullable String tenantId,
            @Nullable String idempotencyKey,
            @Nullable String snapshotId,
            @Nullable Integer count,
            @Nullable String name,
            @Nullable Map<String, String> env,
            @Nullable Map<String, String> labels,
            @Nullable Double capacityTimeout,
            @Nullable Double idleTimeout,
            @Nullable Double maxLifetime,
            @Nullable Boolean autoResume,
            @Nullable Boolean diskOnly,
            @Nullable EgressInput egress,
            @Nullable Map<String, SecretInput> secrets,
            @Nullable Boolean apiAccess,
            @JsonAnySetter @JsonAnyGetter Map<String, Object> unknownFields)
            implements NetworkInput {}

    @Payload
    record Result(String operationId, List<String> sandboxIds) {}
}
