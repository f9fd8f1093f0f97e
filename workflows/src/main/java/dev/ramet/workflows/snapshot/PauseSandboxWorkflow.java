package dev.ramet.workflows.snapshot;

/** Admit, wait for its turn, save and freeze, record the pause, destroy the VM. */
public final class PauseSandboxWorkflow implements PauseSandbox {
    @Override
    public Result pause(Request request) {
        Transition transition = new Transition(activities -> activities.admitPause(request));
        return new Result(transition.operationId(), transition.inTurn(transition::save));
    }
}
