package dev.ramet.workflows.sandbox;

import dev.ramet.workflows.Steps;
import dev.ramet.workflows.sandbox.SandboxActivities.Admitted;
import dev.ramet.workflows.sandbox.SandboxActivities.OperationRef;
import dev.ramet.workflows.sandbox.SandboxActivities.Outcome;
import java.util.Optional;

/** Admit, prepare the template, reserve room, restore, commit. */
public final class CreateSandboxWorkflow implements CreateSandbox {
    private static final String SNAPSHOT_PREFIX = "sn";

    private final Steps<SandboxActivities> steps = new Steps<>(SandboxActivities.class);

    @Override
    public Result create(Request request) {
        Admitted admitted = steps.admit(activities -> activities.admitCreate(request));
        OperationRef operation = admitted.operation();
        Provisioning sandbox = new Provisioning(steps, admitted);
        Outcome outcome = sandbox.allOrNothing(() -> {
            String sourceId = prepareTemplate(operation);
            Reservation reservation = sandbox.reserve();
            if (sourceId.startsWith(SNAPSHOT_PREFIX)) {
                sandbox.restoreSnapshot(sourceId, reservation);
            } else {
                sandbox.restoreCapture(sourceId);
            }
        });
        return new Result(
                operation.operationId(), Provisioning.sandboxIdsOrThrow(outcome).getFirst());
    }

    private String prepareTemplate(OperationRef operation) {
        return steps.get(activities -> Optional.ofNullable(activities.findTemplate(operation)))
                .orElseGet(() -> steps.getSlowly(activities -> activities.buildTemplate(operation)));
    }
}
