package dev.ramet.activities.lifecycle;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.admission.Admission;
import dev.ramet.activities.admission.Proposal;
import dev.ramet.activities.catalog.Catalog;
import dev.ramet.activities.catalog.Operation;
import dev.ramet.activities.catalog.Sandbox;
import dev.ramet.activities.catalog.Sandboxes;
import dev.ramet.activities.hosts.HostClient;
import dev.ramet.activities.hosts.Hosts;
import dev.ramet.activities.identity.Ids;
import dev.ramet.proto.host.RestoreRequest;
import dev.ramet.proto.host.SandboxStatus;
import dev.ramet.workflows.Problem;
import dev.ramet.workflows.ProblemCode;
import dev.ramet.workflows.sandbox.CreateSandbox;
import dev.ramet.workflows.sandbox.DestroySandbox;
import dev.ramet.workflows.sandbox.ForkSandbox;
import dev.ramet.workflows.sandbox.SandboxActivities;
import io.temporal.activity.Activity;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Gatherers;
import org.jspecify.annotations.Nullable;

/** The workflows' steps, done on the catalog and on hostd. */
public final class SandboxLifecycle implements SandboxActivities {
    /** Enough to keep a host busy, and few enough that another operation's call soon gets its turn there. */
    private static final int CALLS_AT_ONCE = 8;

    private static final int MAX_REASON_CHARS = 2000;

    private final Catalog catalog;
    private final Hosts hosts;
    private final Admission admission;
    private final Commits commits;

    public SandboxLifecycle(Catalog catalog, Hosts hosts, Admission admission, Commits commits) {
        this.catalog = catalog;
        this.hosts = hosts;
        this.admission = admission;
        this.commits = commits;
    }

    @Override
    public Admitted admitCreate(CreateSandbox.Request request) {
        return admit(admission.propose(request, workflowId()));
    }

    @Override
    public Admitted admitFork(ForkSandbox.Request request) {
        return admit(admission.propose(request, workflowId()));
    }

    @Override
    public Admitted admitDestroy(DestroySandbox.Request request) {
        return admit(admission.propose(request, workflowId()));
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
        try {
            hostOf(operation).reserve(operation.sandboxIds());
            return new Room(null);
        } catch (ProblemException refusal) {
            if (refusal.code() == ProblemCode.CAPACITY_EXCEEDED) {
                return new Room(refusal.problem().detail());
            }
            throw aboutNewSandbox(operation, refusal);
        }
    }

    @Override
    public String captureParent(OperationRef reference) {
        Operation operation = underway(reference);
        Sandbox parent = catalog.sandboxes()
                .resolve(reference.tenantId(), Objects.requireNonNull(operation.targetId()))
                .requireRunning();
        String captureId = Ids.capture(reference.tenantId(), reference.operationId());
        try {
            hostOf(operation).capture(parent.sandboxId(), captureId);
            return captureId;
        } catch (ProblemException refusal) {
            throw catalog.sandboxes().explain(parent, refusal);
        }
    }

    @Override
    public void restore(OperationRef reference, String captureId, Batch batch) {
        Operation operation = underway(reference);
        try {
            RestoreRequest common = RestoreRequest.newBuilder()
                    .setTenantId(reference.tenantId())
                    .setCaptureId(captureId)
                    .putAllEnv(catalog.sandboxes().envOf(firstOf(operation)))
                    .build();
            forEach(
                    operation,
                    batch,
                    id -> hostOf(operation)
                            .restore(common.toBuilder().setSandboxId(id).build()));
        } catch (ProblemException refusal) {
            throw aboutNewSandbox(operation, refusal);
        }
    }

    @Override
    public void releaseCapture(OperationRef reference) {
        HostClient host = hostOf(load(reference));
        retryAnyRefusal(() -> host.releaseCapture(Ids.capture(reference.tenantId(), reference.operationId())));
    }

    @Override
    public void removeFromHost(OperationRef reference, Batch batch) {
        Operation operation = load(reference);
        retryAnyRefusal(() -> forEach(operation, batch, hostOf(operation)::destroy));
    }

    @Override
    public Outcome commit(OperationRef reference) {
        Operation pending = load(reference);
        if (!pending.finished() && pending.sandboxCount() > 1) {
            requireAllRunning(pending);
        }
        Operation operation = catalog.operations().commit(reference.tenantId(), reference.operationId());
        commits.announce(operation.ticket());
        return outcomeOf(operation);
    }

    @Override
    public Outcome abort(OperationRef reference, Problem problem) {
        return outcomeOf(catalog.operations().abort(reference.tenantId(), reference.operationId(), problem));
    }

    /** Fails an operation whose workflow is gone. The reconciler then removes its sandboxes from the host. */
    public Operation abandon(Operation operation) {
        OperationRef reference = new OperationRef(operation.ticket().tenantId(), operation.operationId());
        if (operation.ticket().kind() == Operation.Kind.FORK) {
            // First, because nothing comes back to an operation that has an outcome.
            releaseCapture(reference);
        }
        String aftermath = operation.ticket().kind() == Operation.Kind.DESTROY
                ? "The sandbox is destroyed all the same."
                : "The operation was undone; use a new idempotency key.";
        abort(reference, new Problem(ProblemCode.INTERNAL, "The workflow was ended without an outcome. " + aftermath));
        return load(reference);
    }

    /** An early child may have died while the later ones were restored. */
    private void requireAllRunning(Operation operation) {
        Map<String, SandboxStatus> listed = hostOf(operation).listSandboxes().stream()
                .collect(Collectors.toMap(SandboxStatus::getSandboxId, Function.identity()));
        for (String sandboxId : operation.sandboxIds()) {
            SandboxStatus status = listed.get(sandboxId);
            if (status == null || status.getState() != SandboxStatus.State.RUNNING) {
                String reason = status == null ? Sandboxes.LOST : status.getReason();
                throw aboutNewSandbox(
                        operation,
                        new ProblemException(
                                ProblemCode.SANDBOX_FAILED,
                                "%s is not running (%s)."
                                        .formatted(sandboxId, ProblemException.abridge(reason, MAX_REASON_CHARS))));
            }
        }
    }

    private Admitted admit(Proposal proposal) {
        Operation operation = admission.admit(proposal, workflowId());
        return new Admitted(
                new OperationRef(operation.ticket().tenantId(), operation.operationId()),
                operation.sandboxCount(),
                proposal.capacityTimeout().toMillis(),
                operation.finished() ? outcomeOf(operation) : null);
    }

    private Optional<String> prepareTemplate(Operation operation, boolean build) {
        Sandbox.Spec spec = firstOf(operation).spec();
        return hostOf(operation).prepareTemplate(spec.template(), spec.size(), build);
    }

    /** A late repeat of a step stops here. Its workflow then aborts, and so learns the outcome that stands. */
    private Operation underway(OperationRef reference) {
        Operation operation = load(reference);
        if (operation.finished()) {
            throw new ProblemException(
                    ProblemCode.CONFLICT, "Operation %s has finished.".formatted(operation.operationId()));
        }
        catalog.sandboxes().requireIntact(operation);
        return operation;
    }

    /** "Not found" or "failed" would read as being about the parent, which is well. */
    private ProblemException aboutNewSandbox(Operation operation, ProblemException refusal) {
        catalog.sandboxes().requireIntact(operation);
        if (refusal.code() == ProblemCode.SANDBOX_NOT_FOUND || refusal.code() == ProblemCode.SANDBOX_FAILED) {
            return new ProblemException(ProblemCode.INTERNAL, "A new sandbox did not start: " + refusal.getMessage());
        }
        return refusal;
    }

    private Operation load(OperationRef reference) {
        return catalog.operations().get(reference.tenantId(), reference.operationId());
    }

    private Sandbox firstOf(Operation operation) {
        return catalog.sandboxes()
                .find(Ids.sandbox(operation.ticket().tenantId(), operation.operationId(), 0))
                .orElseThrow();
    }

    private HostClient hostOf(Operation operation) {
        return hosts.byId(operation.hostId());
    }

    /** The first failure cancels the calls in flight. */
    private static void forEach(Operation operation, Batch batch, Consumer<String> call) {
        var _ = operation.sandboxIds().subList(batch.first(), batch.first() + batch.count()).stream()
                .gather(Gatherers.mapConcurrent(CALLS_AT_ONCE, sandboxId -> {
                    call.accept(sandboxId);
                    return sandboxId;
                }))
                .toList();
    }

    /** Cleaning up is over only when the host confirms it. */
    private static void retryAnyRefusal(Runnable cleanUp) {
        try {
            cleanUp.run();
        } catch (ProblemException refusal) {
            throw new ProblemException(
                    ProblemCode.UNAVAILABLE, refusal.problem().detail());
        }
    }

    private static Outcome outcomeOf(Operation operation) {
        return new Outcome(operation.problem() == null ? operation.sandboxIds() : List.of(), operation.problem());
    }

    private static String workflowId() {
        return Objects.requireNonNull(Activity.getExecutionContext().getInfo().getWorkflowId());
    }
}
