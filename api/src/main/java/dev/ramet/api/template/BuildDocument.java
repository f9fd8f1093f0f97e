package dev.ramet.api.template;

import dev.ramet.activities.template.Build;
import dev.ramet.api.http.ProblemDocument;
import io.swagger.v3.oas.annotations.media.Schema;
import jakarta.servlet.http.HttpServletRequest;
import org.jspecify.annotations.Nullable;

@Schema(name = "TemplateBuild")
record BuildDocument(
        String buildId,
        String name,

        @Schema(description = "running, succeeded, failed or cancelled")
        String state,

        @Nullable ProblemDocument error,
        @Schema(format = "date-time") String createdAt,
        @Schema(format = "date-time") @Nullable String finishedAt,
        @Schema(description = "Its workflow in Temporal") String workflowId) {
    static BuildDocument of(Build build, HttpServletRequest request) {
        return new BuildDocument(
                build.buildId(),
                build.definition().name(),
                build.state(),
                build.finished() && build.problem() != null ? ProblemDocument.of(build.problem(), request) : null,
                build.createdAt().toString(),
                build.finishedAt() == null ? null : build.finishedAt().toString(),
                build.workflow().workflowId());
    }
}
