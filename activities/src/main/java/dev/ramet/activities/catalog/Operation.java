package dev.ramet.activities.catalog;

import dev.ramet.activities.identity.Ids;
import dev.ramet.workflows.Problem;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * One create, fork or destroy, and how it ended.
 *
 * @param targetId the parent of a fork, or the sandbox to destroy
 */
public record Operation(
        String operationId,
        Ticket ticket,
        String workflowId,
        String hostId,
        @Nullable String targetId,
        int sandboxCount,
        State state,
        @Nullable Problem problem) {
    public enum Kind {
        CREATE,
        FORK,
        DESTROY;

        public String wireName() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    public enum State {
        RUNNING,
        SUCCEEDED,
        FAILED;

        public String wireName() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    public boolean finished() {
        return state != State.RUNNING;
    }

    /** The sandboxes that it makes or destroys. */
    public List<String> sandboxIds() {
        if (ticket.kind() == Kind.DESTROY) {
            return List.of(Objects.requireNonNull(targetId));
        }
        return IntStream.range(0, sandboxCount)
                .mapToObj(index -> Ids.sandbox(ticket.tenantId(), operationId, index))
                .toList();
    }
}
