package dev.ramet.workflows.snapshot;

import dev.ramet.workflows.Payload;
import dev.ramet.workflows.Problem;
import dev.ramet.workflows.sandbox.SandboxActivities.Admitted;
import dev.ramet.workflows.sandbox.SandboxActivities.OperationRef;
import io.temporal.activity.ActivityInterface;
import org.jspecify.annotations.Nullable;

/** The steps of the workflows in this package. Any of them may run again, even after its operation has finished. */
@ActivityInterface(namePrefix = "ramet.")
public interface SnapshotActivities {
    Admitted admitSnapshot(SnapshotSandbox.Request request);

    /** Also pins the snapshot, so that deleting it meanwhile does no harm. */
    Admitted admitRestore(RestoreSnapshot.Request request);

    Admitted admitPause(PauseSandbox.Request request);

    Admitted admitResume(ResumeSandbox.Request request);

    /** Also pins the snapshot. */
    Admitted admitRollback(RollbackSandbox.Request request);

    /** Also writes the tombstone. */
    Admitted admitDeleteSnapshot(DeleteSnapshot.Request request);

    /** Makes the operation the only one that changes its sandbox, if no other is. */
    Turn takeTurn(OperationRef operation);

    /** Has the host store the sandbox, and freeze it if this is a pause. Returns the bytes added to the store. */
    long saveSandbox(OperationRef operation);

    /** Publishes the snapshot, or records the pause. */
    void commitSave(OperationRef operation, long addedBytes);

    /** Restores the sandbox's next VM, and switches to it: in one step, so that no switch rests on old news. */
    void replaceVm(OperationRef operation);

    /** Records failure and leaves the sandbox as it was, unless the operation has taken effect or failed already. */
    void undo(OperationRef operation, Problem problem);

    /** Removes from the host what the operation has left behind, and then records success unless it has failed. */
    Conclusion conclude(OperationRef operation);

    /** Neither is true if there is nothing left to do, as for pausing a paused sandbox. */
    @Payload
    record Turn(boolean waiting, boolean holding) {}

    /** {@code subjectId} is the snapshot that was made or deleted, or else the sandbox. */
    @Payload
    record Conclusion(String subjectId, @Nullable Problem problem) {}
}
