package dev.ramet.workflows.run;

import io.temporal.worker.Worker;

/** What a worker needs to run, or to replay, checkpointed runs. */
public final class RunWorkflowTypes {
    private RunWorkflowTypes() {}

    public static void register(Worker worker) {
        worker.registerWorkflowImplementationTypes(CheckpointedRunWorkflow.class);
    }
}
