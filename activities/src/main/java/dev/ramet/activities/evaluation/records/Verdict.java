package dev.ramet.activities.evaluation.records;

import org.jspecify.annotations.Nullable;

/** How a candidate finished. */
public record Verdict(
        Candidate.Status status,
        @Nullable String reason,
        @Nullable Double score) {
    public static Verdict passed(@Nullable Double score) {
        return new Verdict(Candidate.Status.PASSED, null, score);
    }

    public static Verdict error(String reason) {
        return new Verdict(Candidate.Status.ERROR, reason, null);
    }
}
