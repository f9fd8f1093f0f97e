package dev.ramet.api.console;

import dev.ramet.activities.ProblemException;
import dev.ramet.workflows.ProblemCode;

/** What the calls of insight.proto have in common. */
final class Insights {
    private Insights() {}

    /** The client takes UNIMPLEMENTED to be about a snapshot. Here it means that hostd lacks the service. */
    static ProblemException unlessTooOld(ProblemException refusal) {
        return refusal.code() == ProblemCode.SNAPSHOT_UNUSABLE
                ? new ProblemException(
                        ProblemCode.CONFLICT,
                        "The host runs an earlier release, which cannot measure this. Upgrade it.")
                : refusal;
    }
}
