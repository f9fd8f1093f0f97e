package dev.ramet.activities.lifecycle;

import dev.ramet.activities.admission.Admission;
import dev.ramet.activities.admission.Proposal;
import dev.ramet.activities.catalog.Operation;
import dev.ramet.workflows.sandbox.SandboxActivities.Admitted;
import dev.ramet.workflows.sandbox.SandboxActivities.OperationRef;
import dev.ramet.workflows.sandbox.SandboxActivities.Outcome;
import io.temporal.activity.Activity;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;

/** The first activity of every operation's workflow. */
final class Admitter {
    private final Admission admission;

    Admitter(Admission admission) {
        this.admission = admission;
    }

    /** The proposer is given the workflow's id, which is the default idempotency key. */
    Admitted admit(Function<String, Proposal> proposer) {
        String workflowId =
                Objects.requireNonNull(Activity.getExecutionContext().getInfo().getWorkflowId());
        Proposal proposal = proposer.apply(workflowId);
        Operation operation = admission.admit(proposal, workflowId);
        return new Admitted(
                new OperationRef(operation.tenantId(), operation.operationId()),
                operation.sandboxCount(),
                proposal.capacityTimeout().toMillis(),
                operation.finished() ? outcomeOf(operation) : null);
    }

    static Outcome outcomeOf(Operation operation) {
        return new Outcome(operation.problem() == null ? operation.sandboxIds() : List.of(), operation.problem());
    }
}
