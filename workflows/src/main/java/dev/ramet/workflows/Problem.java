package dev.ramet.workflows;

import io.temporal.failure.ApplicationErrorCategory;
import io.temporal.failure.ApplicationFailure;
import java.util.Objects;

/** A failure as the user sees it: the detail names the cause, and what to do. */
@Payload
public record Problem(ProblemCode code, String detail) {
    /** Ends the sentence that says that an operation was undone. */
    public static final String NEW_KEY_ADVICE = "; use a new idempotency key";

    /** The problem that a failed activity or workflow stands for. */
    public static Problem of(Throwable failure) {
        Throwable cause = Objects.requireNonNullElse(failure.getCause(), failure);
        if (cause instanceof ApplicationFailure reported) {
            return new Problem(ProblemCode.fromWireName(reported.getType()), reported.getOriginalMessage());
        }
        return new Problem(ProblemCode.INTERNAL, "The operation broke off: " + cause.getMessage());
    }

    /** Only an outage is worth trying again. */
    public ApplicationFailure toFailure() {
        return ApplicationFailure.newBuilder()
                .setType(code.wireName())
                .setMessage(detail)
                .setNonRetryable(code != ProblemCode.UNAVAILABLE)
                .setCategory(
                        code == ProblemCode.INTERNAL
                                ? ApplicationErrorCategory.UNSPECIFIED
                                : ApplicationErrorCategory.BENIGN)
                .build();
    }
}
