package dev.ramet.activities.evaluation.records;

import java.util.List;

/** A well-formed request for an evaluation. Equal requests have equal digests. */
public record Submission(
        String tenantId, String keyDigest, String requestDigest, Definition definition, List<Entry> candidates) {

    public record Entry(String name, Candidate.Inputs inputs) {}
}
