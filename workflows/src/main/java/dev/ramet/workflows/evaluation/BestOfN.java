package dev.ramet.workflows.evaluation;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonAnySetter;
import com.fasterxml.jackson.annotation.JsonInclude;
import dev.ramet.workflows.Payload;
import dev.ramet.workflows.network.EgressInput;
import dev.ramet.workflows.network.NetworkInput;
import dev.ramet.workflows.network.SecretInput;
import io.temporal.workflow.WorkflowInterface;
import io.temporal.workflow.WorkflowMethod;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Tries candidates in forks of one source, and keeps the best. A public contract: see docs/evaluations.md. */
@WorkflowInterface
public interface BestOfN {
    String TYPE = "ramet.BestOfN";

    @WorkflowMethod(name = TYPE)
    Result evaluate(Request request);

    /**
     * The workflow's input: an evaluation to make, or a reference to one that the catalog has.
     *
     * @param judge a string for {@code sh -c} or a list of arguments, as is every command here
     * @param evaluationId the reference, which stands for every other field but {@code tenantId}
     * @param progress what the run before this one passed on
     * @param unknownFields for admission to refuse
     */
    @Payload
    record Request(
            @Nullable String tenantId,
            @Nullable String idempotencyKey,
            @Nullable String source,
            @Nullable List<Candidate> candidates,
            @Nullable Object judge,
            @Nullable Object score,
            @Nullable String strategy,
            @Nullable Integer concurrency,
            @Nullable Double candidateTimeout,
            @Nullable Double totalTimeout,
            @Nullable List<String> collect,
            @Nullable String keep,
            @Nullable String evaluationId,
            @Nullable Progress progress,
            @Nullable EgressInput egress,
            @Nullable Map<String, SecretInput> secrets,
            @Nullable Boolean apiAccess,
            @JsonAnySetter @JsonAnyGetter Map<String, Object> unknownFields)
            implements NetworkInput {

        public static Request referringTo(@Nullable String tenantId, String evaluationId, @Nullable Progress progress) {
            return new Request(
                    tenantId,
                    null,
                    null,
                    null,
                    null,
                    null,
                    null,
                    null,
                    null,
                    null,
                    null,
                    null,
                    evaluationId,
                    progress,
                    null,
                    null,
                    null,
                    Map.of());
        }
    }

    @Payload
    record Candidate(
            @Nullable String name,
            @Nullable Map<String, Object> files,
            @Nullable Map<String, String> env,
            @Nullable Object command,
            @JsonAnySetter @JsonAnyGetter Map<String, Object> unknownFields) {}

    /**
     * How far the candidates have got.
     *
     * @param next the first that has not been started
     * @param underway those started and not finished
     * @param deadlineMillis when the total time runs out, on the workflow's clock
     */
    @Payload
    record Progress(
            int next, List<Integer> underway, @Nullable Long deadlineMillis) {}

    /** {@code counts} is by status, and {@code ranking} has only the first few. The catalog has the rest. */
    @Payload
    record Result(
            String evaluationId,
            String state,
            boolean timedOut,

            @JsonInclude(JsonInclude.Include.ALWAYS) @Nullable
            Winner winner,

            Map<String, Integer> counts,
            List<Ranked> ranking) {}

    @Payload
    record Winner(
            String name,

            @JsonInclude(JsonInclude.Include.ALWAYS) @Nullable
            Double score,

            @JsonInclude(JsonInclude.Include.ALWAYS) @Nullable
            String sandboxId,

            String snapshotId) {}

    @Payload
    record Ranked(
            String name,
            String status,

            @JsonInclude(JsonInclude.Include.ALWAYS) @Nullable
            Double score) {}
}
