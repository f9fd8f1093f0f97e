package dev.ramet.api.evaluation;

import dev.ramet.activities.evaluation.records.Events;
import dev.ramet.activities.evaluation.records.Words;
import io.swagger.v3.oas.annotations.media.Schema;
import org.jspecify.annotations.Nullable;

@Schema(name = "EvaluationEvent")
record EventDocument(
        int sequence,

        @Schema(description = "started, candidate_started, candidate_retried, candidate_finished or finished")
        String type,

        @Schema(format = "date-time") String at,
        @Nullable String candidate,
        @Nullable String status,
        @Nullable Double score,
        @Nullable String sandboxId,
        @Nullable String detail) {

    static EventDocument of(Events.Event event) {
        Events.Subject subject = event.subject();
        return new EventDocument(
                event.sequence(),
                Words.of(event.type()),
                event.at().toString(),
                subject.candidate(),
                subject.status(),
                subject.score(),
                subject.sandboxId(),
                subject.detail());
    }
}
