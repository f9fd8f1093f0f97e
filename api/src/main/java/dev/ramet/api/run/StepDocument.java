package dev.ramet.api.run;

import dev.ramet.activities.artifact.CommandResult;
import dev.ramet.activities.run.RunColumns;
import dev.ramet.activities.run.RunStep;
import dev.ramet.api.http.ProblemDocument;
import io.swagger.v3.oas.annotations.media.Schema;
import jakarta.servlet.http.HttpServletRequest;
import org.jspecify.annotations.Nullable;

@Schema(name = "Step")
record StepDocument(
        String key,
        int index,

        @Schema(description = "A string or a list of arguments, as it was given")
        Object command,

        Object metadata,

        @Schema(description = "queued, running, done, cancelled or error")
        String state,

        @Nullable CommandResult result,
        @Nullable ProblemDocument error,

        @Schema(description = "Its checkpoint, if it had one and retention has kept it") @Nullable
        String snapshotId,

        int attempts) {
    static StepDocument of(RunStep step, HttpServletRequest request) {
        return new StepDocument(
                step.key(),
                step.index(),
                RunColumns.parse(step.command(), Object.class),
                RunColumns.parse(step.metadata(), Object.class),
                RunColumns.wordOf(step.state()),
                step.result(),
                step.problem() == null ? null : ProblemDocument.of(step.problem(), request),
                step.snapshotId(),
                step.attempts());
    }
}
