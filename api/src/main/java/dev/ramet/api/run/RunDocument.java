package dev.ramet.api.run;

import dev.ramet.activities.run.Run;
import dev.ramet.activities.run.RunColumns;
import dev.ramet.api.http.ProblemDocument;
import io.swagger.v3.oas.annotations.media.Schema;
import jakarta.servlet.http.HttpServletRequest;
import org.jspecify.annotations.Nullable;

@Schema(name = "Run")
record RunDocument(
        String runId,

        @Schema(description = "starting, running, finished, cancelled or failed")
        String state,

        @Nullable String sandboxId,

        @Schema(description = "The latest checkpoint") @Nullable
        String snapshotId,

        int stepCount,
        int recoveries,
        int checkpointEvery,
        int keepCheckpoints,
        @Nullable ProblemDocument error,
        @Schema(format = "date-time") String createdAt,
        @Schema(format = "date-time") @Nullable String finishedAt,
        @Schema(description = "Its workflow in Temporal") String workflowId) {
    static RunDocument of(Run run, HttpServletRequest request) {
        return new RunDocument(
                run.runId(),
                RunColumns.wordOf(run.state()),
                run.sandboxId(),
                run.checkpoint() == null ? null : run.checkpoint().snapshotId(),
                run.steps().submitted(),
                run.recoveries(),
                run.policy().checkpointEvery(),
                run.policy().keepCheckpoints(),
                run.ended() && run.problem() != null ? ProblemDocument.of(run.problem(), request) : null,
                run.createdAt().toString(),
                run.finishedAt() == null ? null : run.finishedAt().toString(),
                run.workflow().workflowId());
    }
}
