package dev.ramet.workflows.sandbox;

import dev.ramet.workflows.Payload;
import dev.ramet.workflows.Problem;
import io.temporal.activity.ActivityInterface;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The steps of create, fork and destroy. Any of them may run again, even after its operation has finished.
 *
 * <p>They name an operation and positions in it. Its sandboxes, their variables and their tokens stay in the
 * catalog, out of the history.
 */
@ActivityInterface(namePrefix = "ramet.")
public interface SandboxActivities {
    Admitted admitCreate(CreateSandbox.Request request);

    Admitted admitFork(ForkSandbox.Request request);

    /** Also writes the tombstone, so that the sandbox is gone for users even while its host is down. */
    Admitted admitDestroy(DestroySandbox.Request request);

    /** The template's capture at the requested size, or null if it has yet to be built. A tenant's own is a snapshot. */
    @Nullable
    String findTemplate(OperationRef operation);

    /** Takes minutes. Returns the template's capture. */
    String buildTemplate(OperationRef operation);

    /** Holds room for all of the operation's sandboxes or for none. */
    Room reserve(OperationRef operation);

    /** Returns the id of the capture, or for a paused parent that of a snapshot which lasts as long as the operation. */
    String captureParent(OperationRef operation);

    /** {@code sourceId} names a capture, or a snapshot whose copy the operation has pinned. */
    void restore(OperationRef operation, String sourceId, Batch batch);

    void releaseCapture(OperationRef operation);

    void removeFromHost(OperationRef operation, Batch batch);

    /** Records success, unless the operation has an outcome already. Returns the one that stands. */
    Outcome commit(OperationRef operation);

    /** Records failure and frees the name, unless the operation has an outcome already. Returns the one that stands. */
    Outcome abort(OperationRef operation, Problem problem);

    @Payload
    record OperationRef(String tenantId, String operationId) {}

    /** {@code outcome} is set if the key's operation had finished before. */
    @Payload
    record Admitted(
            OperationRef operation,
            int count,
            long capacityTimeoutMillis,
            @Nullable Outcome outcome) {}

    /** {@code shortage} is null if the room is held, and otherwise the host's reason. */
    @Payload
    record Room(@Nullable String shortage) {}

    /** A run of an operation's sandboxes, by position. */
    @Payload
    record Batch(int first, int count) {}

    @Payload
    record Outcome(List<String> sandboxIds, @Nullable Problem problem) {}
}
