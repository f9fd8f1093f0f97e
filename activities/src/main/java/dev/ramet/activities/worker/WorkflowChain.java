package dev.ramet.activities.worker;

import static java.util.Objects.requireNonNull;

import io.temporal.activity.Activity;
import org.jspecify.annotations.Nullable;

/**
 * One start of a workflow, with the executions that continue it. The id alone does not say which: a client may use it
 * again as soon as the workflow has closed.
 *
 * @param firstExecutionId Temporal's run id of the first execution. It may be null under an id that Ramet chose.
 */
public record WorkflowChain(String workflowId, @Nullable String firstExecutionId) {
    /** The one that called the current activity. */
    public static WorkflowChain calling(String firstExecutionId) {
        return new WorkflowChain(
                requireNonNull(Activity.getExecutionContext().getInfo().getWorkflowId()), firstExecutionId);
    }

    /** Throws if Temporal cannot say. */
    public boolean isRunning(TemporalWorker temporal) {
        return temporal.isRunning(workflowId) && !isReplaced(temporal);
    }

    /** Whether its id now names another workflow. Throws if Temporal cannot say, or knows none by that id. */
    public boolean isReplaced(TemporalWorker temporal) {
        return firstExecutionId != null
                && !firstExecutionId.equals(temporal.join(workflowId).describe().getFirstRunId());
    }
}
