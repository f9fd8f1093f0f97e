package dev.ramet.workflows.snapshot;

/** Admit, wait for its turn, save, publish. */
public final class SnapshotSandboxWorkflow implements SnapshotSandbox {
    @Override
    public Result snapshot(Request request) {
        Transition transition = new Transition(activities -> activities.admitSnapshot(request));
        return new Result(transition.operationId(), transition.inTurn(transition::save));
    }
}
