package dev.ramet.activities.evaluation.records;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.ramet.activities.catalog.NetworkChange;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What holds for all of an evaluation's candidates, with the defaults filled in. It is stored as JSON. */
public record Definition(
        @Nullable List<String> judge,
        @Nullable List<String> score,
        Strategy strategy,
        int concurrency,
        @Nullable Long candidateTimeoutMillis,
        @Nullable Long totalTimeoutMillis,
        List<String> collect,
        Keep keep,
        @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable NetworkChange network) {

    public enum Strategy {
        HIGHEST,
        LOWEST,
        FIRST_PASS,
        ALL;

        /** What a score is multiplied by, so that less is better. */
        int direction() {
            return switch (this) {
                case HIGHEST -> -1;
                case LOWEST -> 1;
                case FIRST_PASS, ALL -> 0;
            };
        }
    }

    public enum Keep {
        WINNER,
        ALL,
        NONE
    }
}
