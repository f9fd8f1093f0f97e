package dev.ramet.activities.lifecycle;

import static java.util.Objects.requireNonNull;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.admission.Admission;
import dev.ramet.activities.admission.SnapshotProposals;
import dev.ramet.activities.catalog.Catalog;
import dev.ramet.activities.catalog.Operation;
import dev.ramet.activities.catalog.Sandbox;
import dev.ramet.activities.catalog.Transitions;
import dev.ramet.activities.hosts.Hosts;
import dev.ramet.activities.network.HostSettings;
import dev.ramet.proto.host.SaveSnapshotRequest;
import dev.ramet.proto.phase.Phase;
import dev.ramet.workflows.Problem;
import dev.ramet.workflows.ProblemCode;
import dev.ramet.workflows.sandbox.SandboxActivities.Admitted;
import dev.ramet.workflows.sandbox.SandboxActivities.OperationRef;
import dev.ramet.workflows.snapshot.DeleteSnapshot;
import dev.ramet.workflows.snapshot.PauseSandbox;
import dev.ramet.workflows.snapshot.RestoreSnapshot;
import dev.ramet.workflows.snapshot.ResumeSandbox;
import dev.ramet.workflows.snapshot.RollbackSandbox;
import dev.ramet.workflows.snapshot.SnapshotActivities;
import dev.ramet.workflows.snapshot.SnapshotSandbox;

/** The steps that store a sandbox and bring it back. Each does nothing once its operation is decided. */
public final class SnapshotLifecycle implements SnapshotActivities {
    private final Catalog catalog;
    private final Hosts hosts;
    private final SnapshotProposals proposals;
    private final Admitter admitter;
    private final VmStarter starter;
    private final Cleaner cleaner;

    public SnapshotLifecycle(
            Catalog catalog,
            Hosts hosts,
            HostSettings networks,
            Admission admission,
            SnapshotProposals proposals,
            Cleaner cleaner) {
        this.catalog = catalog;
        this.hosts = hosts;
        this.proposals = proposals;
        this.admitter = new Admitter(admission);
        this.starter = new VmStarter(catalog, hosts, networks);
        this.cleaner = cleaner;
    }

    @Override
    public Admitted admitSnapshot(SnapshotSandbox.Request request) {
        Admitted admitted = admitter.admit(key -> proposals.propose(request, key));
        Phase.SNAPSHOT_ADMITTED.reach();
        return admitted;
    }

    @Override
    public Admitted admitRestore(RestoreSnapshot.Request request) {
        return admitter.admit(key -> proposals.propose(request, key));
    }

    @Override
    public Admitted admitPause(PauseSandbox.Request request) {
        return admitter.admit(key -> proposals.propose(request, key));
    }

    @Override
    public Admitted admitResume(ResumeSandbox.Request request) {
        return admitter.admit(key -> proposals.propose(request, key));
    }

    @Override
    public Admitted admitRollback(RollbackSandbox.Request request) {
        return admitter.admit(key -> proposals.propose(request, key));
    }

    @Override
    public Admitted admitDeleteSnapshot(DeleteSnapshot.Request request) {
        return admitter.admit(key -> proposals.propose(request, key));
    }

    @Override
    public Turn takeTurn(OperationRef reference) {
        Operation operation = load(reference);
        if (operation.undecided() && !isHolder(operation)) {
            operation = catalog.transitions().takeTurn(operation);
        }
        boolean holding = operation.undecided() && isHolder(operation);
        return new Turn(operation.undecided() && !holding, holding);
    }

    @Override
    public long saveSandbox(OperationRef reference) {
        Operation operation = load(reference);
        if (!operation.undecided()) {
            return 0;
        }
        Sandbox sandbox = catalog.sandboxes().targetOf(operation);
        boolean pause = operation.kind() == Operation.Kind.PAUSE;
        boolean ifIdle = operation.details().ifIdle();
        try {
            long addedBytes = hosts.byId(operation.hostId())
                    .saveSnapshot(SaveSnapshotRequest.newBuilder()
                            .setSandboxId(sandbox.vmId())
                            .setSnapshotId(operation.ownSnapshotId())
                            .setFreeze(pause)
                            .setMinIdleMillis(ifIdle ? minIdleMillisOf(sandbox) : 0)
                            .build());
            (pause ? Phase.PAUSE_SAVED : Phase.SNAPSHOT_SAVED).reach();
            return addedBytes;
        } catch (ProblemException refusal) {
            if (refusal.code() != ProblemCode.SANDBOX_PAUSED) {
                throw catalog.sandboxes().explain(sandbox, refusal);
            }
            if (!ifIdle) {
                throw new ProblemException(
                        ProblemCode.UNAVAILABLE,
                        "The VM has yet to thaw after a failed pause: " + refusal.getMessage());
            }
            catalog.transitions().declinePause(operation);
            return 0;
        }
    }

    @Override
    public void commitSave(OperationRef reference, long addedBytes) {
        Operation operation = load(reference);
        if (operation.undecided()) {
            catalog.transitions().commitSave(operation, addedBytes);
            (operation.kind() == Operation.Kind.PAUSE ? Phase.PAUSE_COMMITTED : Phase.SNAPSHOT_COMMITTED).reach();
        }
    }

    @Override
    public void replaceVm(OperationRef reference) {
        Operation operation = load(reference);
        Sandbox sandbox = catalog.sandboxes().targetOf(operation);
        if (!Transitions.holds(operation, sandbox.requireAliveOrFailed())) {
            return;
        }
        String sourceId = operation.kind() == Operation.Kind.ROLLBACK
                ? operation.ownSnapshotId()
                : requireNonNull(sandbox.machine().pauseSnapshotId());
        starter.restore(operation, sandbox, sourceId, operation.newVmIds());
        Phase.RESUME_RESTORED.reach();
        // The switch gives up the pause's snapshot or the old VM, and this may be a repeat long after the restore.
        starter.requireAllRunning(operation);
        catalog.transitions().switchVm(operation);
        Phase.RESUME_COMMITTED.reach();
    }

    @Override
    public void undo(OperationRef reference, Problem problem) {
        catalog.operations().abort(reference.tenantId(), reference.operationId(), problem);
    }

    @Override
    public Conclusion conclude(OperationRef reference) {
        Operation operation = cleaner.conclude(load(reference));
        String subjectId = switch (operation.kind()) {
            case SNAPSHOT -> operation.ownSnapshotId();
            case DELETE_SNAPSHOT -> operation.details().snapshotId();
            case CREATE, FORK, RESTORE, PAUSE, RESUME, ROLLBACK, UPDATE, DESTROY -> operation.targetId();
        };
        return new Conclusion(requireNonNull(subjectId), operation.problem());
    }

    /** Its idle timeout may have been turned off since the pause took its turn. */
    private static long minIdleMillisOf(Sandbox sandbox) {
        long timeoutMillis = sandbox.timers().idleTimeoutOrDefaultMillis();
        return timeoutMillis == 0 ? Long.MAX_VALUE : timeoutMillis;
    }

    private boolean isHolder(Operation operation) {
        return Transitions.holds(operation, catalog.sandboxes().targetOf(operation));
    }

    private Operation load(OperationRef reference) {
        return catalog.operations().get(reference.tenantId(), reference.operationId());
    }
}
