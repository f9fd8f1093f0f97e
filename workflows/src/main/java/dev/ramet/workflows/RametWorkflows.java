package dev.ramet.workflows;

import dev.ramet.workflows.sandbox.CreateSandboxWorkflow;
import dev.ramet.workflows.sandbox.DestroySandboxWorkflow;
import dev.ramet.workflows.sandbox.ForkSandboxWorkflow;
import dev.ramet.workflows.snapshot.DeleteSnapshotWorkflow;
import dev.ramet.workflows.snapshot.PauseSandboxWorkflow;
import dev.ramet.workflows.snapshot.RestoreSnapshotWorkflow;
import dev.ramet.workflows.snapshot.ResumeSandboxWorkflow;
import dev.ramet.workflows.snapshot.RollbackSandboxWorkflow;
import dev.ramet.workflows.snapshot.SnapshotSandboxWorkflow;
import io.temporal.worker.Worker;

/** Where Ramet's workflows run, and which they are. */
public final class RametWorkflows {
    public static final String TASK_QUEUE = "ramet";

    private RametWorkflows() {}

    public static void register(Worker worker) {
        worker.registerWorkflowImplementationTypes(
                CreateSandboxWorkflow.class,
                ForkSandboxWorkflow.class,
                DestroySandboxWorkflow.class,
                SnapshotSandboxWorkflow.class,
                RestoreSnapshotWorkflow.class,
                PauseSandboxWorkflow.class,
                ResumeSandboxWorkflow.class,
                RollbackSandboxWorkflow.class,
                DeleteSnapshotWorkflow.class);
    }
}
