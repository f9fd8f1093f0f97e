package dev.ramet.workflows.snapshot;

/** Admit, wait for its turn, restore a new VM, switch to it, delete the pause's snapshot. */
public final class ResumeSandboxWorkflow implements ResumeSandbox {
    @Override
    public Result resume(Request request) {
        Transition transition = new Transition(activities -> activities.admitResume(request));
        return new Result(transition.operationId(), transition.inTurn(transition::startVm));
    }
}
