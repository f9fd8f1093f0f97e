package dev.ramet.workflows;

import dev.ramet.workflows.sandbox.CreateSandboxWorkflow;
import dev.ramet.workflows.sandbox.DestroySandboxWorkflow;
import dev.ramet.workflows.sandbox.ForkSandboxWorkflow;
import io.temporal.worker.Worker;

/** Where Ramet's workflows run, and which they are. */
public final class RametWorkflows {
    public static final String TASK_QUEUE = "ramet";

    private RametWorkflows() {}

    public static void register(Worker worker) {
        worker.registerWorkflowImplementationTypes(
                CreateSandboxWorkflow.class, ForkSandboxWorkflow.class, DestroySandboxWorkflow.class);
    }
}
