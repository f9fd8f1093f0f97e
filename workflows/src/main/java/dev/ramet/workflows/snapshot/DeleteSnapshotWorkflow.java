package dev.ramet.workflows.snapshot;

/** Admit and leave a tombstone, then ask the host until it confirms. Cancellation does not stop it. */
public final class DeleteSnapshotWorkflow implements DeleteSnapshot {
    @Override
    public Result delete(Request request) {
        Transition transition = new Transition(activities -> activities.admitDeleteSnapshot(request));
        return new Result(transition.operationId(), transition.conclude());
    }
}
