package dev.ramet.api.sandboxes;

import com.fasterxml.jackson.databind.JsonNode;
import dev.ramet.activities.ProblemException;
import dev.ramet.activities.admission.Admission;
import dev.ramet.activities.admission.Limits;
import dev.ramet.activities.admission.Proposal;
import dev.ramet.activities.catalog.Catalog;
import dev.ramet.activities.catalog.Operation;
import dev.ramet.activities.catalog.Operations;
import dev.ramet.activities.catalog.Ticket;
import dev.ramet.activities.identity.Ids;
import dev.ramet.activities.lifecycle.Commits;
import dev.ramet.activities.reconcile.Orphans;
import dev.ramet.activities.timing.TimedPhase;
import dev.ramet.activities.timing.Timings;
import dev.ramet.activities.worker.TemporalWorker;
import dev.ramet.api.access.Access;
import dev.ramet.api.access.Caller;
import dev.ramet.workflows.Problem;
import dev.ramet.workflows.ProblemCode;
import io.opentelemetry.context.Context;
import io.temporal.client.WorkflowFailedException;
import io.temporal.client.WorkflowStub;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.springframework.stereotype.Component;

/** Starts an operation's workflow and waits. Temporal only says when to look: the outcome is the catalog's. */
@Component
final class OperationRunner {
    /** Beyond the caller's own wait. An operation has no id to answer with until its workflow has admitted it. */
    private static final Duration ADMISSION_PATIENCE = Duration.ofSeconds(15);

    private static final Duration ADMISSION_CHECK_INTERVAL = Duration.ofMillis(20);

    private static final Duration MAX_WAIT = Duration.ofMinutes(5);

    /**
     * Most operations commit here within this time. Asking Temporal for their end would have it read the history
     * while they run, and again during the caller's first command.
     */
    private static final Duration HEAD_START = Duration.ofMillis(500);

    private final Catalog catalog;
    private final Access access;
    private final Operations operations;
    private final Admission admission;
    private final Commits commits;
    private final TemporalWorker temporal;
    private final Orphans orphans;
    private final Timings timings;

    OperationRunner(
            Catalog catalog,
            Access access,
            Admission admission,
            Commits commits,
            TemporalWorker temporal,
            Orphans orphans,
            Timings timings) {
        this.catalog = catalog;
        this.access = access;
        this.operations = catalog.operations();
        this.admission = admission;
        this.commits = commits;
        this.temporal = temporal;
        this.orphans = orphans;
        this.timings = timings;
    }

    Progress run(Caller caller, Proposal proposal, String workflowType, Object request, double waitSeconds) {
        TimedPhase whole = timings.begin(proposal.ticket().kind(), "request", Context.current());
        return whole.run(() -> {
            whole.describe("ramet.tenant_id", caller.tenantId());
            Operation operation = startAndAwait(whole, proposal, workflowType, request, patience(waitSeconds));
            whole.describe("ramet.operation_id", operation.operationId());
            if (operation.problem() != null) {
                whole.fail(operation.problem().code());
            }
            return Progress.of(operation, catalog, access.tokensShownTo(caller));
        });
    }

    static Duration patience(double waitSeconds) {
        return Limits.seconds("wait", waitSeconds, MAX_WAIT);
    }

    private Operation startAndAwait(
            TimedPhase whole, Proposal proposal, String workflowType, Object request, Duration patience) {
        Ticket ticket = proposal.ticket();
        CompletableFuture<Void> committed = commits.watch(ticket);
        try {
            Optional<Operation> earlier = whole.child("check").run(() -> admission.check(proposal));
            if (earlier.isPresent() && earlier.get().finished()) {
                return earlier.get();
            }
            String workflowId = earlier.map(Operation::workflowId).orElseGet(() -> workflowIdOf(ticket));
            WorkflowStub workflow =
                    whole.child("start_workflow").run(() -> temporal.startOrJoin(workflowType, workflowId, request));
            return awaitOutcome(ticket, workflow, committed, patience);
        } finally {
            committed.cancel(false);
        }
    }

    Operation follow(Operation asRead, Duration patience) {
        Operation operation = orphans.reapIfOrphaned(asRead);
        if (operation.finished() || patience.isZero()) {
            return operation;
        }
        CompletableFuture<Void> committed = commits.watch(operation.ticket());
        try {
            // An orphan's clean-up may have ended just before the watch began.
            Operation watched = operations.get(operation.tenantId(), operation.operationId());
            return watched.finished()
                    ? watched
                    : awaitOutcome(operation.ticket(), temporal.join(operation.workflowId()), committed, patience);
        } finally {
            committed.cancel(false);
        }
    }

    /** Another request under the same key gets a workflow of its own, whose admission refuses it. */
    private static String workflowIdOf(Ticket ticket) {
        return String.join(
                "/",
                ticket.tenantId(),
                ticket.kind().wireName(),
                Ids.digest(ticket.keyDigest(), ticket.requestDigest()).substring(0, 32));
    }

    /** Success is answered as it is recorded. Failure waits for the workflow's end, by when the host is clean again. */
    private Operation awaitOutcome(
            Ticket ticket, WorkflowStub workflow, CompletableFuture<Void> committed, Duration patience) {
        long deadlineNanos = System.nanoTime() + patience.toNanos();
        awaitUntil(committed, System.nanoTime() + Math.min(patience.toNanos(), HEAD_START.toNanos()));
        if (committed.isDone()) {
            return operations.findByKey(ticket).orElseThrow();
        }
        CompletableFuture<JsonNode> ended = workflow.getResultAsync(
                patience.plus(ADMISSION_PATIENCE).toMillis(), TimeUnit.MILLISECONDS, JsonNode.class);
        awaitUntil(CompletableFuture.anyOf(committed, ended), deadlineNanos);
        Operation admitted = awaitAdmission(ticket, ended);
        Operation operation = ended.isDone() ? orphans.reapIfOrphaned(admitted) : admitted;
        if (operation.finished()) {
            return operation;
        }
        // If it was Temporal that gave up on us, an early answer would only have the client ask again in a tight loop.
        awaitUntil(committed, deadlineNanos);
        return operations.get(ticket.tenantId(), operation.operationId());
    }

    /** Goes round more than once only when the caller's wait was shorter than admission. */
    private Operation awaitAdmission(Ticket ticket, CompletableFuture<?> ended) {
        long deadlineNanos = System.nanoTime() + ADMISSION_PATIENCE.toNanos();
        while (true) {
            boolean over = ended.isDone() || System.nanoTime() - deadlineNanos > 0;
            Optional<Operation> operation = operations.findByKey(ticket);
            if (operation.isPresent()) {
                return operation.get();
            }
            if (over) {
                throw whyNotAdmitted(ended);
            }
            awaitUntil(ended, System.nanoTime() + ADMISSION_CHECK_INTERVAL.toNanos());
        }
    }

    private static ProblemException whyNotAdmitted(CompletableFuture<?> ended) {
        if (ended.isCompletedExceptionally() && ended.exceptionNow() instanceof WorkflowFailedException failure) {
            return new ProblemException(Problem.of(failure));
        }
        return new ProblemException(
                ProblemCode.UNAVAILABLE,
                "The request has not been admitted yet. Try again with the same idempotency key.");
    }

    private static void awaitUntil(CompletableFuture<?> event, long deadlineNanos) {
        try {
            event.get(deadlineNanos - System.nanoTime(), TimeUnit.NANOSECONDS);
        } catch (ExecutionException | TimeoutException _) {
            // However the wait ended, the catalog is read next.
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
            throw new ProblemException(
                    ProblemCode.UNAVAILABLE, "The server is stopping. Try again with the same idempotency key.");
        }
    }
}
