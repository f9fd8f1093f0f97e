package dev.ramet.activities.template;

import static java.util.Objects.requireNonNull;

import dev.ramet.activities.owned.OwnedSandboxes;
import dev.ramet.activities.worker.WorkflowChain;
import dev.ramet.workflows.Problem;
import java.time.Instant;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** One build, as the catalog has it. It has an ending before it has cleaned up and finished. */
public record Build(
        String buildId,
        String tenantId,
        String requestDigest,
        Definition definition,
        WorkflowChain workflow,
        int attempts,
        @Nullable Ending ending,
        @Nullable Problem problem,
        Instant createdAt,
        @Nullable Instant finishedAt) {
    public enum Ending {
        SUCCEEDED,
        FAILED,
        CANCELLED;

        String wireName() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    public boolean finished() {
        return finishedAt != null;
    }

    public String state() {
        return finished() ? requireNonNull(ending).wireName() : "running";
    }

    /** Of its secrets and artifacts. */
    OwnedSandboxes.Owner owner() {
        return new OwnedSandboxes.Owner(tenantId, buildId);
    }

    /** Of the latest attempt's sandboxes and snapshots. Closing it stops that attempt, wherever it runs. */
    OwnedSandboxes.Owner attemptOwner() {
        return new OwnedSandboxes.Owner(tenantId, buildId + "-" + attempts);
    }
}
