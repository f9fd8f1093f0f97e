package dev.ramet.activities.run;

import static java.util.Objects.requireNonNull;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.artifact.Blob;
import dev.ramet.activities.catalog.Sandbox;
import dev.ramet.proto.phase.Phase;
import dev.ramet.workflows.Problem;
import dev.ramet.workflows.ProblemCode;
import io.grpc.Context;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/** Runs a run's next step, and makes its checkpoints. */
public final class StepRunner implements AutoCloseable {
    /** How long a local activity waits for a command. It holds up the workflow's signals, updates and cancellation. */
    private static final Duration BRIEF_WAIT = Duration.ofSeconds(1);

    private static final long MAX_BRIEF_FILE_BYTES = 1024 * 1024;

    private final RunSteps steps;
    private final RunJournal journal;
    private final RunSandboxes sandboxes;
    private final StepExecution execution;
    private final ScheduledExecutorService deadlines = Executors.newSingleThreadScheduledExecutor(
            Thread.ofVirtual().name("step-deadlines").factory());

    public StepRunner(RunSteps steps, RunJournal journal, RunSandboxes sandboxes, StepExecution execution) {
        this.steps = steps;
        this.journal = journal;
        this.sandboxes = sandboxes;
        this.execution = execution;
    }

    /** With {@code briefly} it leaves a step that takes long as it is, begun or not. */
    void runNext(Run run, boolean briefly) {
        RunStep step = steps.at(run, run.steps().applied());
        if (step.undone()) {
            journal.skipped(run);
            return;
        }
        steps.planOf(run, step.index())
                .filter(plan -> !briefly || fileBytes(plan) <= MAX_BRIEF_FILE_BYTES)
                .ifPresent(plan -> sandboxes.claim(run, (sandbox, key) -> {
                    Supplier<StepEnd> execute =
                            () -> earlierRefusal(run, key).orElseGet(() -> execution.execute(run, sandbox, step, plan));
                    (briefly ? briefly(execute) : Optional.of(execute.get()))
                            .ifPresent(end -> conclude(run, sandbox, key, end));
                }));
    }

    /** Always a new snapshot, which also holds what was done to the sandbox outside the steps. */
    void seal(Run run) {
        sandboxes.claim(run, (sandbox, key) -> journal.sealed(run, sandboxes.save(run, sandbox, key, false)));
    }

    @Override
    public void close() {
        deadlines.shutdownNow();
    }

    private void conclude(Run run, Sandbox sandbox, String key, StepEnd end) {
        Phase.STEP_EXECUTED.reach();
        if (end instanceof StepEnd.Refused(Problem refusal)) {
            journal.refused(run, key, refusal);
        }
        Checkpoints.Saved saved = null;
        if (end.failed() || checkpointIsDue(run)) {
            saved = sandboxes.save(run, sandbox, key, end.failed());
            Phase.STEP_SAVED.reach();
        }
        journal.applied(run, key, end, saved);
    }

    private static Optional<StepEnd> earlierRefusal(Run run, String key) {
        return Optional.ofNullable(run.claim())
                .filter(claim -> claim.key().equals(key))
                .map(Run.Claim::refusal)
                .map(StepEnd.Refused::new);
    }

    private static boolean checkpointIsDue(Run run) {
        int unsaved =
                run.steps().applied() + 1 - requireNonNull(run.checkpoint()).appliedCount();
        return unsaved >= run.policy().checkpointEvery();
    }

    /** The deadline cuts off the calls to the guest. The command runs on. */
    private Optional<StepEnd> briefly(Supplier<StepEnd> execute) {
        Context.CancellableContext limited =
                Context.current().withDeadlineAfter(BRIEF_WAIT.toMillis(), TimeUnit.MILLISECONDS, deadlines);
        Context outer = limited.attach();
        try {
            return Optional.of(execute.get());
        } catch (ProblemException refusal) {
            if (refusal.code() == ProblemCode.UNAVAILABLE) {
                return Optional.empty();
            }
            throw refusal;
        } finally {
            limited.detachAndCancel(outer, null);
        }
    }

    private static long fileBytes(StepPlan plan) {
        return plan.files().values().stream().mapToLong(Blob::sizeBytes).sum();
    }
}
