package dev.ramet.activities.catalog;

import dev.ramet.activities.ProblemException;
import dev.ramet.proto.host.Size;
import dev.ramet.workflows.ProblemCode;
import java.time.Instant;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A sandbox as the catalog has it. A destroyed one stays, as a tombstone.
 *
 * @param networkRevision grows with each change to its network settings; zero if it was made before networks
 * @param ownerId the evaluation or run that it belongs to
 */
public record Sandbox(
        String sandboxId,
        String tenantId,
        State state,
        @Nullable String reason,
        Spec spec,
        long networkRevision,
        Instant createdAt,
        @Nullable String ownerId,
        Machine machine) {
    public enum State {
        CREATING,
        RUNNING,
        PAUSING,
        PAUSED,
        RESUMING,
        FAILED,
        DESTROYED;

        public String wireName() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    /** What admission decided. The children of one fork have the same, but may be placed on other hosts. */
    public record Spec(
            @Nullable String name,
            String template,
            @Nullable String parentId,
            @Nullable String snapshotId,
            String hostId,
            String vmm,
            Size size,
            Map<String, String> labels,
            Timers timers,
            Network network) {
        Spec with(Network other) {
            return new Spec(name, template, parentId, snapshotId, hostId, vmm, size, labels, timers, other);
        }
    }

    /**
     * Where the sandbox's state is.
     *
     * @param vmId its VM on the host, or the last one that it had
     * @param nextVmId the VM that a resume or a rollback is starting
     * @param laterVmCount how many VM ids it has been given after the first
     * @param resetCount how often it has lost its processes, to a rollback or a boot
     * @param holderId the one operation that is changing it
     * @param dozing its pause was made by the default idle timeout
     * @param moving its pause was made by a drain
     */
    public record Machine(
            String vmId,
            @Nullable String nextVmId,
            int laterVmCount,
            int resetCount,
            @Nullable String holderId,
            @Nullable String pauseSnapshotId,
            boolean dozing,
            boolean moving) {}

    public String vmId() {
        return machine.vmId();
    }

    /** The timers in force. Those of its spec are what it passes on. */
    public Timers timers() {
        return ownerId == null ? spec.timers() : new Timers(null, 0L, true).over(spec.timers());
    }

    /** Whether a command or a file call resumes it. */
    public boolean wakesOnCall() {
        return machine.moving() || Objects.requireNonNullElse(timers().autoResume(), machine.dozing());
    }

    /** Whether calls go to this VM, though it may be frozen. */
    public boolean runsIn(String vmId) {
        return (state == State.RUNNING || state == State.PAUSING) && vmId().equals(vmId);
    }

    /** Throws unless it is running or paused, or on its way between the two. */
    public Sandbox requireAlive() {
        return switch (state) {
            case RUNNING, PAUSING, PAUSED, RESUMING -> this;
            case CREATING ->
                throw new ProblemException(
                        ProblemCode.CONFLICT,
                        "Sandbox %s is still being created. Wait for its operation.".formatted(sandboxId));
            case FAILED -> throw failed(Objects.requireNonNull(reason));
            case DESTROYED -> throw destroyed();
        };
    }

    public Sandbox requireAliveOrFailed() {
        return state == State.FAILED ? this : requireAlive();
    }

    public ProblemException paused() {
        return new ProblemException(
                ProblemCode.SANDBOX_PAUSED,
                "Sandbox %s is paused. Resume it, or make sandboxes with auto_resume.".formatted(sandboxId));
    }

    ProblemException failed(String cause) {
        return new ProblemException(
                ProblemCode.SANDBOX_FAILED,
                "Sandbox %s has failed (%s). Roll it back to a snapshot, or destroy it and start another."
                        .formatted(sandboxId, cause));
    }

    ProblemException destroyed() {
        return new ProblemException(
                ProblemCode.SANDBOX_NOT_FOUND,
                "Sandbox %s was destroyed%s.".formatted(sandboxId, reason == null ? "" : " (" + reason + ")"));
    }
}
