package dev.ramet.activities.catalog;

import dev.ramet.activities.identity.Ids;
import dev.ramet.workflows.Problem;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * One request that changes something, and how it ended.
 *
 * @param hostId its sandbox's or its source's. In a cluster, {@link Placements} may put its new VMs elsewhere.
 * @param targetId the sandbox to fork, store, change or destroy
 * @param effective it can no longer fail, though it runs until its host is clean
 * @param newVmId the VM that a resume or a rollback starts
 * @param oldVmId the VM that it has made useless by taking effect
 */
public record Operation(
        String operationId,
        Ticket ticket,
        String workflowId,
        String hostId,
        @Nullable String targetId,
        int sandboxCount,
        Details details,
        State state,
        @Nullable Problem problem,
        boolean effective,
        @Nullable String newVmId,
        @Nullable String oldVmId) {
    /** Begins the ids of the workflows by which a drain moves a sandbox. No tenant's id has a colon. */
    public static final String MOVE_PREFIX = "ramet:move/";

    public enum Kind {
        CREATE,
        FORK,
        RESTORE,
        SNAPSHOT,
        PAUSE,
        RESUME,
        ROLLBACK,
        UPDATE,
        DESTROY,
        DELETE_SNAPSHOT;

        public String wireName() {
            return name().toLowerCase(Locale.ROOT);
        }

        public boolean makesSandboxes() {
            return this == CREATE || this == FORK || this == RESTORE;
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

    /**
     * The parts of a request that only some kinds have.
     *
     * @param snapshotId the snapshot to restore, roll back to or delete
     * @param snapshotName for the snapshot to make
     * @param unlisted users are not to see the snapshot that is made
     * @param ifIdle a pause is to happen only if the idle timeout has passed
     */
    public record Details(
            @Nullable String snapshotId,
            @Nullable String snapshotName,
            boolean unlisted,
            boolean diskOnly,
            boolean ifIdle) {
        public static final Details NONE = using(null, false);

        public static Details using(@Nullable String snapshotId, boolean diskOnly) {
            return new Details(snapshotId, null, false, diskOnly, false);
        }

        public static Details saving(@Nullable String name, boolean listed) {
            return new Details(null, name, !listed, false, false);
        }

        public static Details pausing(boolean ifIdle) {
            return new Details(null, null, false, false, ifIdle);
        }
    }

    public String tenantId() {
        return ticket.tenantId();
    }

    public Kind kind() {
        return ticket.kind();
    }

    public boolean finished() {
        return state != State.RUNNING;
    }

    boolean isMove() {
        return workflowId.startsWith(MOVE_PREFIX);
    }

    /** Whether its outcome is still open. */
    public boolean undecided() {
        return !finished() && !effective;
    }

    /** The snapshot that it saves, or the one by which it pins another's copy while it runs. */
    public String ownSnapshotId() {
        return Ids.snapshot(tenantId(), operationId);
    }

    /** The sandboxes that it makes, changes or destroys. */
    public List<String> sandboxIds() {
        return switch (kind()) {
            case CREATE, FORK, RESTORE ->
                IntStream.range(0, sandboxCount)
                        .mapToObj(index -> Ids.sandbox(tenantId(), operationId, index))
                        .toList();
            case PAUSE, RESUME, ROLLBACK, UPDATE, DESTROY -> List.of(Objects.requireNonNull(targetId));
            case SNAPSHOT, DELETE_SNAPSHOT -> List.of();
        };
    }

    /** The VMs that it starts. */
    public List<String> newVmIds() {
        if (kind().makesSandboxes()) {
            return sandboxIds();
        }
        return newVmId == null ? List.of() : List.of(newVmId);
    }
}
