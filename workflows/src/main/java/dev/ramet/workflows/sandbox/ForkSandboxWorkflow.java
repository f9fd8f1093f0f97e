package dev.ramet.workflows.sandbox;

import dev.ramet.workflows.Steps;
import dev.ramet.workflows.sandbox.SandboxActivities.Admitted;
import dev.ramet.workflows.sandbox.SandboxActivities.OperationRef;
import dev.ramet.workflows.sandbox.SandboxActivities.Outcome;

/** Admit, reserve room for every child, capture the parent once, restore the children, commit, release the capture. */
public final class ForkSandboxWorkflow implements ForkSandbox {
    private final Steps<SandboxActivities> steps = new Steps<>(SandboxActivities.class);

    @Override
    public Result fork(Request request) {
        Admitted admitted = steps.admit(activities -> activities.admitFork(request));
        OperationRef operation = admitted.operation();
        Provisioning children = new Provisioning(steps, admitted);
        Outcome outcome = children.allOrNothing(() -> {
            children.reserve();
            String captureId = steps.get(activities -> activities.captureParent(operation));
            children.restoreFrom(captureId);
        });
        // Last, because until the outcome is recorded a crash repeats the restores, which need the capture.
        steps.insist(activities -> activities.releaseCapture(operation));
        return new Result(operation.operationId(), Provisioning.sandboxIdsOrThrow(outcome));
    }
}
