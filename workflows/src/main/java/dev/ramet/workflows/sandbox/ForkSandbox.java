package dev.ramet.workflows.sandbox;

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

/** Forks a running or paused sandbox, all or nothing. A public contract: docs/workflows.md gives the defaults. */
@WorkflowInterface
public interface ForkSandbox {
    String TYPE = "ramet.ForkSandbox";

    @WorkflowMethod(name = TYPE)
    Result fork(Request request);

    /**
     * The workflow's input.
     *
     * @param sandbox the parent's id or name
     * @param selfRequested the parent asked with its own token: the key is its own, and it may read the operation
     * @param unknownFields for admission to refuse
     */
    @Payload
    record Request(
            @Nullable String tenantId,
            @Nullable String idempotencyKey,
            @Nullable String sandbox,
            @Nullable Integer count,
            @Nullable String name,
            @Nullable Map<String, String> env,
            @Nullable Map<String, String> labels,
            @Nullable Double capacityTimeout,
            @Nullable Double idleTimeout,
            @Nullable Double maxLifetime,
            @Nullable Boolean autoResume,
            @Nullable Boolean selfRequested,
            @Nullable EgressInput egress,
            @Nullable Map<String, SecretInput> secrets,
            @Nullable Boolean apiAccess,
            @JsonAnySetter @JsonAnyGetter Map<String, Object> unknownFields)
            implements NetworkInput {}

    @Payload
    record Result(String operationId, List<String> sandboxIds) {}
}
