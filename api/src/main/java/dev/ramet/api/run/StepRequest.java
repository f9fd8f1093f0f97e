package dev.ramet.api.run;

import dev.ramet.workflows.run.CheckpointedRun;
import io.swagger.v3.oas.annotations.media.Schema;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

@Schema(
        name = "StepInput",
        requiredProperties = {"key", "command"})
public record StepRequest(
        @Nullable String key,

        @Schema(description = "A string for sh -c, or a list of arguments") @Nullable
        Object command,

        @Schema(description = "By path: text, or an object with base64 or artifact_id") @Nullable
        Map<String, Object> files,

        @Schema(description = "Any JSON object") @Nullable Object metadata,
        @Nullable String cwd,
        @Nullable Map<String, String> env,
        @Nullable String user,
        @Nullable String stdin,
        @Nullable String stdinBase64,
        @Nullable Double timeout) {
    static List<CheckpointedRun.StepInput> toInputs(@Nullable List<StepRequest> steps) {
        return steps == null
                ? List.of()
                : steps.stream().map(StepRequest::toInput).toList();
    }

    CheckpointedRun.StepInput toInput() {
        return new CheckpointedRun.StepInput(
                key, command, files, metadata, cwd, env, user, stdin, stdinBase64, timeout, Map.of());
    }
}
