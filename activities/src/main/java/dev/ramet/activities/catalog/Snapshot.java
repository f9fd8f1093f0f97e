package dev.ramet.activities.catalog;

import dev.ramet.activities.ProblemException;
import dev.ramet.workflows.ProblemCode;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * One reference to what a host has stored. A deleted one stays, as a tombstone.
 *
 * @param storedId the copy's id on the host, which other snapshots may share
 * @param listed whether users see it
 * @param ownerId the evaluation or run that it belongs to
 * @param spec what a sandbox that is restored from it inherits
 */
public record Snapshot(
        String snapshotId,
        String tenantId,
        String storedId,
        State state,
        boolean listed,
        @Nullable String ownerId,
        @Nullable String name,
        String sandboxId,
        Sandbox.Spec spec,
        long addedBytes,
        Instant createdAt) {
    public enum State {
        SAVING,
        READY,
        /** Deleted as the last reference to its copy, which the host has yet to remove. */
        DROPPING,
        DELETED
    }

    public Snapshot requireReady() {
        if (state != State.READY) {
            throw deleted();
        }
        return this;
    }

    ProblemException deleted() {
        return new ProblemException(ProblemCode.SNAPSHOT_NOT_FOUND, "Snapshot %s was deleted.".formatted(snapshotId));
    }
}
