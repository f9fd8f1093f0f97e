package dev.ramet.workflows.run;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonAnySetter;
import dev.ramet.workflows.Payload;
import dev.ramet.workflows.Problem;
import dev.ramet.workflows.network.EgressInput;
import dev.ramet.workflows.network.NetworkInput;
import dev.ramet.workflows.network.SecretInput;
import dev.ramet.workflows.run.RunActivities.RunRef;
import io.temporal.workflow.SignalMethod;
import io.temporal.workflow.UpdateMethod;
import io.temporal.workflow.WorkflowInterface;
import io.temporal.workflow.WorkflowMethod;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Runs steps one at a time in one sandbox, with checkpoints. A public contract: docs/runs.md gives the defaults. */
@WorkflowInterface
public interface CheckpointedRun {
    String TYPE = "ramet.CheckpointedRun";
    String STEP = "ramet.step";
    String FINISH = "ramet.finish";
    String WAKE = "ramet.wake";

    @WorkflowMethod(name = TYPE)
    Result run(Request request);

    /** Queues a step, unless its key is known, and waits for its outcome. */
    @UpdateMethod(name = STEP)
    StepOutcome step(StepInput input);

    /** Ends the run after the steps that came before this signal. */
    @SignalMethod(name = FINISH)
    void finish();

    /** Says that the catalog may hold work. */
    @SignalMethod(name = WAKE)
    void wake();

    /**
     * The workflow's input.
     *
     * @param admitted a run that the catalog has already. REST and continue-as-new pass nothing else.
     * @param unknownFields for admission to refuse
     */
    @Payload
    record Request(
            @Nullable String tenantId,
            @Nullable String idempotencyKey,
            @Nullable String runId,
            @Nullable String source,
            @Nullable String template,
            @Nullable Integer vcpus,
            @Nullable Integer memoryMib,
            @Nullable Integer diskMib,
            @Nullable Map<String, String> env,
            @Nullable Map<String, String> labels,
            @Nullable Double capacityTimeout,
            @Nullable Integer checkpointEvery,
            @Nullable Integer keepCheckpoints,
            @Nullable List<StepInput> steps,
            @Nullable Boolean finish,
            @Nullable RunRef admitted,
            @Nullable EgressInput egress,
            @Nullable Map<String, SecretInput> secrets,
            @Nullable Boolean apiAccess,
            @JsonAnySetter @JsonAnyGetter Map<String, Object> unknownFields)
            implements NetworkInput {}

    /** A {@link Request} with only {@code admitted}. */
    @Payload
    record Continuation(RunRef admitted) {}

    @Payload
    record StepInput(
            @Nullable String key,
            @Nullable Object command,
            @Nullable Map<String, Object> files,
            @Nullable Object metadata,
            @Nullable String cwd,
            @Nullable Map<String, String> env,
            @Nullable String user,
            @Nullable String stdin,
            @Nullable String stdinBase64,
            @Nullable Double timeout,
            @JsonAnySetter @JsonAnyGetter Map<String, Object> unknownFields) {}

    /** A step without its output, which history must not carry. */
    @Payload
    record StepOutcome(
            String runId,
            String key,
            int index,
            String state,
            @Nullable Integer exitCode,
            @Nullable Boolean timedOut,
            @Nullable Boolean outOfMemory,
            @Nullable Double duration,
            @Nullable String snapshotId,
            int attempts,
            @Nullable Problem error) {}

    @Payload
    record Result(String runId, @Nullable String snapshotId, int stepCount, int recoveries) {}
}
