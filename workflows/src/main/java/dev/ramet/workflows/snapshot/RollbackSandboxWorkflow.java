package dev.ramet.workflows.snapshot;

/** Admit, wait for its turn, restore a new VM, switch to it, destroy the old one. */
public final class RollbackSandboxWorkflow implements RollbackSandbox {
    @Override
    public Result rollback(Request request) {
        Transition transition = new Transition(activities -> activities.admitRollback(request));
        return new Result(transition.operationId(), transition.inTurn(transition::startVm));
    }
}
