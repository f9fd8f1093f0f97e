package dev.ramet.workflows.sandbox;

import dev.ramet.workflows.Steps;
import dev.ramet.workflows.sandbox.SandboxActivities.Admitted;
import dev.ramet.workflows.sandbox.SandboxActivities.OperationRef;
import dev.ramet.workflows.sandbox.SandboxActivities.Outcome;

/** Admit, reserve room for every child, capture the parent once, restore the children, commit, release the capture. */
public final class ForkSandboxWorkflow implements ForkSandbox {
    /** The source of a paused parent's children is a snapshot. A capture's id starts with "cp". */
    private static final String SNAPSHOT_ID_PREFIX = "sn";

    private final Steps<SandboxActivities> steps = new Steps<>(SandboxActivities.class);

    @Override
    public Result fork(Request request) {
        Admitted admitted = steps.admit(activities -> activities.admitFork(request));
        OperationRef operation = admitted.operation();
        Provisioning children = new Provisioning(steps, admitted);
        Outcome outcome = children.allOrNothing(() -> {
            Reservation reservation = children.reserve();
            String sourceId = steps.get(activities -> activities.captureParent(operation));
            if (sourceId.startsWith(SNAPSHOT_ID_PREFIX)) {
                children.restoreSnapshot(sourceId, reservation);
            } else {
                children.restoreCapture(sourceId);
            }
        });
        // Last, because until the outcome is recorded a crash repeats the restores, which need the capture.
        steps.insist(activities -> activities.releaseCapture(operation));
        return new Result(operation.operationId(), Provisioning.sandboxIdsOrThrow(outcome));
    }
}
