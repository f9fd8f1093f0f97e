package dev.ramet.api.evaluation;

import dev.ramet.activities.artifact.Blob;
import dev.ramet.activities.artifact.CommandResult;
import dev.ramet.activities.evaluation.records.Candidate;
import dev.ramet.activities.evaluation.records.Candidates;
import dev.ramet.activities.evaluation.records.Evaluation;
import dev.ramet.activities.evaluation.records.Words;
import io.swagger.v3.oas.annotations.media.Schema;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

@Schema(name = "Candidate")
record CandidateDocument(
        String name,
        int index,
        @Nullable Integer rank,

        @Schema(description = "pending, running, passed, failed, timed_out, cancelled or error")
        String status,

        @Nullable String reason,
        @Nullable Double score,
        int attempts,
        @Nullable CommandResult command,
        @Nullable CommandResult judge,
        @Nullable Blob diff,
        Map<String, Blob> files,

        @Schema(description = "What was left out of diff and files, and why")
        List<String> omitted,

        @Nullable String sandboxId,
        @Nullable Double duration) {

    static CandidateDocument of(Evaluation evaluation, Candidates.Report report) {
        Candidate candidate = report.candidate();
        Candidate.Outputs outputs = report.outputs();
        return new CandidateDocument(
                candidate.name(),
                candidate.index(),
                candidate.rank(),
                Words.of(candidate.status()),
                candidate.reason(),
                candidate.score(),
                candidate.attempts(),
                outputs.command(),
                outputs.judge(),
                outputs.diff(),
                outputs.files(),
                outputs.omitted(),
                evaluation.keptSandboxOf(candidate),
                outputs.duration());
    }
}
