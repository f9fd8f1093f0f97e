package dev.ramet.activities.lifecycle;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.admission.Admission;
import dev.ramet.activities.catalog.Catalog;
import dev.ramet.activities.catalog.Operation;
import dev.ramet.activities.catalog.Sandbox;
import dev.ramet.activities.evaluation.Room;
import dev.ramet.activities.hosts.Hosts;
import dev.ramet.activities.identity.Ids;
import dev.ramet.activities.network.HostSettings;
import dev.ramet.proto.phase.Phase;
import dev.ramet.workflows.Problem;
import dev.ramet.workflows.ProblemCode;
import dev.ramet.workflows.sandbox.CreateSandbox;
import dev.ramet.workflows.sandbox.DestroySandbox;
import dev.ramet.workflows.sandbox.ForkSandbox;
import dev.ramet.workflows.sandbox.SandboxActivities;
import dev.ramet.workflows.sandbox.SandboxActivities.Admitted;
import dev.ramet.workflows.sandbox.SandboxActivities.Batch;
import dev.ramet.workflows.sandbox.SandboxActivities.OperationRef;
import dev.ramet.workflows.sandbox.SandboxActivities.Outcome;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The steps that make and destroy sandboxes, done on the catalog and on hostd. */
public final class SandboxLifecycle implements SandboxActivities {
    private final Catalog catalog;
    private final Hosts hosts;
    private final Admission admission;
    private final Admitter admitter;
    private final VmStarter starter;
    private final ForkSources forkSources;
    private final Cleaner cleaner;
    private final Commits commits;

    public SandboxLifecycle(
            Catalog catalog,
            Hosts hosts,
            HostSettings networks,
            Admission admission,
            Cleaner cleaner,
            Commits commits) {
        this.catalog = catalog;
        this.hosts = hosts;
        this.admission = admission;
        this.admitter = new Admitter(admission);
        this.starter = new VmStarter(catalog, hosts, networks);
        this.forkSources = new ForkSources(catalog, hosts);
        this.cleaner = cleaner;
        this.commits = commits;
    }

    @Override
    public Admitted admitCreate(CreateSandbox.Request request) {
        return admitter.admit(key -> admission.propose(request, key));
    }

    @Override
    public Admitted admitFork(ForkSandbox.Request request) {
        Admitted admitted = admitter.admit(key -> admission.propose(request, key));
        Phase.FORK_ADMITTED.reach();
        return admitted;
    }

    @Override
    public Admitted admitDestroy(DestroySandbox.Request request) {
        Admitted admitted = admitter.admit(key -> admission.propose(request, key));
        Phase.DESTROY_ADMITTED.reach();
        return admitted;
    }

    @Override
    public @Nullable String findTemplate(OperationRef reference) {
        return prepareTemplate(underway(reference), false).orElse(null);
    }

    @Override
    public String buildTemplate(OperationRef reference) {
        return prepareTemplate(underway(reference), true)
                .orElseThrow(() -> new ProblemException(
                        ProblemCode.INTERNAL, "The host built the template, but named no capture."));
    }

    @Override
    public Room reserve(OperationRef reference) {
        Operation operation = underway(reference);
        Optional<String> shortage = starter.reserve(operation);
        if (shortage.isEmpty()) {
            reachIfFork(operation, Phase.FORK_RESERVED);
        }
        return new Room(shortage.orElse(null));
    }

    @Override
    public String captureParent(OperationRef reference) {
        Operation fork = underway(reference);
        String sourceId = forkSources.capture(fork, firstOf(fork).spec());
        Phase.FORK_CAPTURED.reach();
        return sourceId;
    }

    @Override
    public void restore(OperationRef reference, String sourceId, Batch batch) {
        Operation operation = underway(reference);
        starter.restore(operation, firstOf(operation), sourceId, idsOf(operation, batch));
        reachIfFork(operation, Phase.FORK_RESTORED);
    }

    @Override
    public void releaseCapture(OperationRef reference) {
        cleaner.releaseCapture(load(reference));
    }

    @Override
    public void removeFromHost(OperationRef reference, Batch batch) {
        Operation operation = load(reference);
        if (operation.kind() == Operation.Kind.DESTROY) {
            cleaner.removeSandbox(catalog.sandboxes().targetOf(operation), operation.operationId());
            Phase.DESTROY_REMOVED.reach();
        } else {
            cleaner.removePlacedVms(operation.hostId(), idsOf(operation, batch));
        }
    }

    @Override
    public Outcome commit(OperationRef reference) {
        Operation pending = load(reference);
        if (!pending.finished() && pending.sandboxCount() > 1) {
            starter.requireAllRunning(pending);
        }
        Operation operation = catalog.operations().commit(reference.tenantId(), reference.operationId());
        reachIfFork(operation, Phase.FORK_COMMITTED);
        commits.announce(operation.ticket());
        return Admitter.outcomeOf(operation);
    }

    @Override
    public Outcome abort(OperationRef reference, Problem problem) {
        return Admitter.outcomeOf(catalog.operations().abort(reference.tenantId(), reference.operationId(), problem));
    }

    /** Stops a late repeat of a step. Its workflow then aborts, and so learns the outcome that stands. */
    static ProblemException finished(Operation operation) {
        return new ProblemException(
                ProblemCode.CONFLICT, "Operation %s has finished.".formatted(operation.operationId()));
    }

    private Optional<String> prepareTemplate(Operation operation, boolean build) {
        if (operation.details().snapshotId() != null) {
            return Optional.of(operation.ownSnapshotId());
        }
        Sandbox.Spec spec = firstOf(operation).spec();
        return hosts.keeperOf(operation.hostId()).prepareTemplate(spec.template(), spec.size(), build);
    }

    private Operation underway(OperationRef reference) {
        Operation operation = load(reference);
        if (!operation.undecided()) {
            throw finished(operation);
        }
        starter.requireWanted(operation);
        return operation;
    }

    private Operation load(OperationRef reference) {
        return catalog.operations().get(reference.tenantId(), reference.operationId());
    }

    private Sandbox firstOf(Operation operation) {
        return catalog.sandboxes()
                .find(Ids.sandbox(operation.tenantId(), operation.operationId(), 0))
                .orElseThrow();
    }

    private static List<String> idsOf(Operation operation, Batch batch) {
        return operation.sandboxIds().subList(batch.first(), batch.first() + batch.count());
    }

    private static void reachIfFork(Operation operation, Phase phase) {
        if (operation.kind() == Operation.Kind.FORK) {
            phase.reach();
        }
    }
}
