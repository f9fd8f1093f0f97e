package dev.ramet.api.evaluation;

import dev.ramet.activities.evaluation.records.Evaluation;
import dev.ramet.activities.evaluation.records.Words;
import dev.ramet.api.http.ProblemDocument;
import dev.ramet.workflows.Problem;
import io.swagger.v3.oas.annotations.media.Schema;
import jakarta.servlet.http.HttpServletRequest;
import org.jspecify.annotations.Nullable;

@Schema(name = "Evaluation")
record EvaluationDocument(
        String evaluationId,

        @Schema(description = "starting, running, completed, cancelled or failed")
        String state,

        String source,
        String strategy,
        int candidateCount,
        int finishedCount,
        @Nullable String winner,
        @Nullable String snapshotId,
        boolean timedOut,
        @Nullable ProblemDocument error,
        @Schema(format = "date-time") String createdAt,
        @Schema(format = "date-time") @Nullable String finishedAt,
        @Schema(description = "Its workflow in Temporal") String workflowId) {

    static EvaluationDocument of(Evaluation evaluation, HttpServletRequest request) {
        Evaluation.Leader winner = evaluation.winner();
        Problem problem = evaluation.ended() ? evaluation.problem() : null;
        return new EvaluationDocument(
                evaluation.evaluationId(),
                Words.of(evaluation.state()),
                evaluation.sourceId(),
                Words.of(evaluation.definition().strategy()),
                evaluation.candidateCount(),
                evaluation.finishedCount(),
                winner == null ? null : winner.name(),
                winner == null ? null : winner.snapshotId(),
                evaluation.timedOut(),
                problem == null ? null : ProblemDocument.of(problem, request),
                evaluation.createdAt().toString(),
                evaluation.finishedAt() == null ? null : evaluation.finishedAt().toString(),
                evaluation.workflow().workflowId());
    }
}
