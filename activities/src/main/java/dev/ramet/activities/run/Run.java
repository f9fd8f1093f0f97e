package dev.ramet.activities.run;

import dev.ramet.activities.owned.OwnedSandboxes.Owner;
import dev.ramet.activities.worker.WorkflowChain;
import dev.ramet.workflows.Problem;
import dev.ramet.workflows.run.RunActivities.Next;
import dev.ramet.workflows.run.RunActivities.RunRef;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A run as the catalog has it.
 *
 * @param checkpoint the newest one that recovery may use
 */
public record Run(
        Owner owner,
        String runId,
        WorkflowChain workflow,
        Policy policy,
        State state,
        @Nullable Ending ending,
        @Nullable Problem problem,
        @Nullable String sandboxId,
        Counts steps,
        int epoch,
        int recoveries,
        boolean recovering,
        @Nullable Claim claim,
        @Nullable Checkpoint checkpoint,
        Instant createdAt,
        @Nullable Instant finishedAt) {
    public enum State {
        STARTING,
        RUNNING,
        FINISHED,
        CANCELLED,
        FAILED
    }

    /** The end that has been asked for. A finish becomes {@code SEALED} with its last checkpoint. */
    public enum Ending {
        FINISH,
        SEALED,
        CANCEL,
        FAIL
    }

    /** {@code keepCheckpoints} is 0 for all. */
    public record Policy(int checkpointEvery, int keepCheckpoints) {}

    /** The sandbox holds the effects of the first {@code applied} steps. After a rollback that trails {@code done}. */
    public record Counts(int submitted, int done, int applied) {}

    /**
     * The work under way, which may make one snapshot under {@code key} until the sandbox is next rolled back.
     *
     * @param refusal why its step did not start. The snapshot may exist, so the step must not start under this key.
     */
    public record Claim(
            String key,
            int resetCount,
            Instant madeAt,
            @Nullable Problem refusal) {}

    public record Checkpoint(int sequence, String snapshotId, int appliedCount) {}

    public boolean ended() {
        return finishedAt != null;
    }

    RunRef reference() {
        return new RunRef(owner.tenantId(), owner.ownerId());
    }

    Next next() {
        if (ending != null && ending != Ending.FINISH) {
            return Next.CLOSE;
        }
        if (state == State.STARTING) {
            return Next.START;
        }
        if (recovering) {
            return Next.RECOVER;
        }
        if (steps.applied() < steps.submitted()) {
            return Next.STEP;
        }
        return ending == null ? Next.WAIT : Next.SEAL;
    }

    /** Whether work that was begun on the earlier reading is still what the run needs. */
    boolean standsAs(Run earlier) {
        return next() == earlier.next() && epoch == earlier.epoch && steps.applied() == earlier.steps.applied();
    }
}
