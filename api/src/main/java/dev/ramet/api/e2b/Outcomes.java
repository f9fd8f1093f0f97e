package dev.ramet.api.e2b;

import dev.ramet.activities.ProblemException;
import dev.ramet.api.sandboxes.Lifecycle;
import dev.ramet.api.sandboxes.Progress;
import dev.ramet.workflows.Problem;
import dev.ramet.workflows.ProblemCode;
import org.springframework.stereotype.Component;

/** Waits for operations, which E2B's clients cannot poll. */
@Component
final class Outcomes {
    /** What a call waits for room. The clients give up on a request after a minute. */
    static final double CAPACITY_SECONDS = 30;

    static final double WAIT_SECONDS = 60;
    private static final int MOST_WAITS = 5;

    private final Lifecycle lifecycle;

    Outcomes(Lifecycle lifecycle) {
        this.lifecycle = lifecycle;
    }

    /** Throws the operation's problem, if it has one. */
    Progress await(Call call, Progress begun) {
        Progress progress = begun;
        for (int waits = 0; !progress.operation().finished(); waits++) {
            String operationId = progress.operation().operationId();
            if (waits == MOST_WAITS) {
                throw new ProblemException(
                        ProblemCode.UNAVAILABLE, "Operation %s has not ended, and goes on.".formatted(operationId));
            }
            progress = lifecycle.follow(call.caller(), operationId, WAIT_SECONDS);
            call.recheckCredential();
        }
        Problem problem = progress.operation().problem();
        if (problem != null) {
            throw new ProblemException(problem);
        }
        return progress;
    }
}
