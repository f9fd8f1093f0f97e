package dev.ramet.api.run;

import dev.ramet.api.sandboxes.NetworkFields;
import dev.ramet.api.sandboxes.NetworkFields.EgressRequest;
import dev.ramet.api.sandboxes.NetworkFields.SecretRequest;
import dev.ramet.workflows.network.NetworkInput;
import dev.ramet.workflows.run.CheckpointedRun;
import io.swagger.v3.oas.annotations.media.Schema;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

public record RunRequest(
        @Nullable String runId,

        @Schema(description = "A sandbox's id or name, or a snapshot's id") @Nullable
        String source,

        @Nullable String template,
        @Nullable Integer vcpus,
        @Nullable Integer memoryMib,
        @Nullable Integer diskMib,
        @Nullable Map<String, String> env,
        @Nullable Map<String, String> labels,
        @Nullable Double capacityTimeout,
        @Nullable Integer checkpointEvery,
        @Nullable Integer keepCheckpoints,
        @Nullable List<StepRequest> steps,
        @Nullable Boolean finish,
        @Nullable EgressRequest egress,
        @Nullable Map<String, SecretRequest> secrets,
        @Nullable Boolean apiAccess)
        implements NetworkFields {
    CheckpointedRun.Request toWorkflowInput(String tenantId, String idempotencyKey, NetworkInput network) {
        return new CheckpointedRun.Request(
                tenantId,
                idempotencyKey,
                runId,
                source,
                template,
                vcpus,
                memoryMib,
                diskMib,
                env,
                labels,
                capacityTimeout,
                checkpointEvery,
                keepCheckpoints,
                StepRequest.toInputs(steps),
                finish,
                null,
                network.egress(),
                network.secrets(),
                network.apiAccess(),
                Map.of());
    }
}
