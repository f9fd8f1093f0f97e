package dev.ramet.api.evaluation;

import dev.ramet.api.sandboxes.NetworkFields;
import dev.ramet.api.sandboxes.NetworkFields.EgressRequest;
import dev.ramet.api.sandboxes.NetworkFields.SecretRequest;
import dev.ramet.workflows.evaluation.BestOfN;
import dev.ramet.workflows.network.NetworkInput;
import io.swagger.v3.oas.annotations.media.Schema;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The body that starts an evaluation. */
record EvaluationRequest(
        @Nullable String source,
        @Nullable List<CandidateRequest> candidates,
        @Schema(description = COMMAND) @Nullable Object judge,
        @Schema(description = COMMAND) @Nullable Object score,

        @Schema(description = "highest, lowest, first_pass or all") @Nullable
        String strategy,

        @Nullable Integer concurrency,
        @Nullable Double candidateTimeout,
        @Nullable Double totalTimeout,
        @Nullable List<String> collect,

        @Schema(description = "winner, all or none") @Nullable
        String keep,

        @Nullable EgressRequest egress,
        @Nullable Map<String, SecretRequest> secrets,
        @Nullable Boolean apiAccess)
        implements NetworkFields {
    private static final String COMMAND = "A string for sh -c, or a list of arguments";

    record CandidateRequest(
            @Nullable String name,

            @Schema(description = "By path: text, {base64} or {artifact_id}") @Nullable
            Map<String, Object> files,

            @Nullable Map<String, String> env,
            @Schema(description = COMMAND) @Nullable Object command) {}

    BestOfN.Request toInput(String tenantId, String idempotencyKey, NetworkInput network) {
        return new BestOfN.Request(
                tenantId,
                idempotencyKey,
                source,
                candidates == null
                        ? null
                        : candidates.stream()
                                .map(each -> new BestOfN.Candidate(
                                        each.name(), each.files(), each.env(), each.command(), Map.of()))
                                .toList(),
                judge,
                score,
                strategy,
                concurrency,
                candidateTimeout,
                totalTimeout,
                collect,
                keep,
                null,
                null,
                network.egress(),
                network.secrets(),
                network.apiAccess(),
                Map.of());
    }
}
