package dev.ramet.workflows.sandbox;

import dev.ramet.workflows.Steps;
import dev.ramet.workflows.sandbox.SandboxActivities.Admitted;
import dev.ramet.workflows.sandbox.SandboxActivities.Batch;
import dev.ramet.workflows.sandbox.SandboxActivities.OperationRef;
import dev.ramet.workflows.sandbox.SandboxActivities.Outcome;

/** Admit and leave a tombstone, ask the host until it confirms, commit. Cancellation does not stop it. */
public final class DestroySandboxWorkflow implements DestroySandbox {
    private final Steps<SandboxActivities> steps = new Steps<>(SandboxActivities.class);

    @Override
    public Result destroy(Request request) {
        Admitted admitted = steps.admit(activities -> activities.admitDestroy(request));
        OperationRef operation = admitted.operation();
        Outcome outcome = admitted.outcome();
        if (outcome == null) {
            steps.insist(activities -> activities.removeFromHost(operation, new Batch(0, 1)));
            outcome = steps.insistOnGetting(activities -> activities.commit(operation));
        }
        return new Result(operation.operationId(), outcome.sandboxIds().getFirst());
    }
}
