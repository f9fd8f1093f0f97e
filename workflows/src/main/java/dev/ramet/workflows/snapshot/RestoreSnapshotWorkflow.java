package dev.ramet.workflows.snapshot;

import dev.ramet.workflows.Steps;
import dev.ramet.workflows.sandbox.Provisioning;
import dev.ramet.workflows.sandbox.Reservation;
import dev.ramet.workflows.sandbox.SandboxActivities;
import dev.ramet.workflows.sandbox.SandboxActivities.Admitted;
import dev.ramet.workflows.sandbox.SandboxActivities.Outcome;
import java.util.Objects;

/** Admit and pin the snapshot, reserve room for every sandbox, restore them, commit. */
public final class RestoreSnapshotWorkflow implements RestoreSnapshot {
    @Override
    public Result restore(Request request) {
        Admitted admitted = new Steps<>(SnapshotActivities.class).admit(activities -> activities.admitRestore(request));
        Provisioning sandboxes = new Provisioning(new Steps<>(SandboxActivities.class), admitted);
        Outcome outcome = sandboxes.allOrNothing(() -> {
            Reservation reservation = sandboxes.reserve();
            sandboxes.restoreSnapshot(Objects.requireNonNull(request.snapshotId()), reservation);
        });
        return new Result(admitted.operation().operationId(), Provisioning.sandboxIdsOrThrow(outcome));
    }
}
