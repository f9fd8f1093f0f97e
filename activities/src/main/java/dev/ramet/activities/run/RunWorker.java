package dev.ramet.activities.run;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.artifact.CommandResult;
import dev.ramet.activities.worker.WorkflowChain;
import dev.ramet.workflows.Problem;
import dev.ramet.workflows.ProblemCode;
import dev.ramet.workflows.run.CheckpointedRun;
import dev.ramet.workflows.run.CheckpointedRun.StepOutcome;
import dev.ramet.workflows.run.RunActivities;
import java.util.function.Consumer;

/** The workflow's activities. Each reads the run, does its work if that is still due, and says what is next. */
public final class RunWorker implements RunActivities {
    private final Runs runs;
    private final RunSteps steps;
    private final RunJournal journal;
    private final RunAdmission admission;
    private final RunStarter starter;
    private final StepRunner runner;
    private final RunSandboxes sandboxes;
    private final RunCloser closer;

    public RunWorker(
            Runs runs,
            RunSteps steps,
            RunJournal journal,
            RunAdmission admission,
            RunStarter starter,
            StepRunner runner,
            RunSandboxes sandboxes,
            RunCloser closer) {
        this.runs = runs;
        this.steps = steps;
        this.journal = journal;
        this.admission = admission;
        this.starter = starter;
        this.runner = runner;
        this.sandboxes = sandboxes;
        this.closer = closer;
    }

    @Override
    public RunRef admitRun(CheckpointedRun.Request request, String firstExecutionId) {
        return admission
                .admit(request, WorkflowChain.calling(firstExecutionId))
                .run()
                .reference();
    }

    @Override
    public StepOutcome submitRunStep(RunRef reference, CheckpointedRun.StepInput input) {
        Run run = runs.get(reference);
        admission.submit(run, input);
        return outcomeOf(run, steps.byKey(run, input.key()));
    }

    @Override
    public StepOutcome readRunStep(RunRef reference, int index) {
        Run run = runs.get(reference);
        return outcomeOf(run, steps.at(run, index));
    }

    @Override
    public void requestRunFinish(RunRef reference) {
        journal.requestFinish(runs.get(reference));
    }

    @Override
    public void requestRunCancel(RunRef reference) {
        journal.requestCancel(runs.get(reference));
    }

    @Override
    public void requestRunFailure(RunRef reference, Problem problem) {
        journal.requestFailure(runs.get(reference), problem);
    }

    @Override
    public Progress startRun(RunRef reference) {
        return ifDue(runs.get(reference), Next.START, starter::start);
    }

    @Override
    public Progress tryRunStep(RunRef reference) {
        Run run = runs.get(reference);
        if (run.next() == Next.WAIT) {
            return ifDue(run, Next.WAIT, sandboxes::check);
        }
        Progress progress = ifDue(run, Next.STEP, due -> runner.runNext(due, true));
        boolean unfinished = progress.next() == Next.STEP && runs.reread(run).standsAs(run);
        return unfinished ? new Progress(Next.LONG_STEP, progress.doneCount()) : progress;
    }

    @Override
    public Progress awaitRunStep(RunRef reference) {
        Run run = runs.get(reference);
        return run.next() == Next.WAIT
                ? ifDue(run, Next.WAIT, sandboxes::check)
                : ifDue(run, Next.STEP, due -> runner.runNext(due, false));
    }

    @Override
    public Progress recoverRun(RunRef reference) {
        return ifDue(runs.get(reference), Next.RECOVER, sandboxes::recover);
    }

    @Override
    public Progress sealRun(RunRef reference) {
        return ifDue(runs.get(reference), Next.SEAL, runner::seal);
    }

    @Override
    public Outcome closeRun(RunRef reference) {
        Run asked = runs.get(reference);
        Run run;
        try {
            run = closer.close(asked);
        } catch (ProblemException refusal) {
            // Cleaning up is over only when the host confirms it.
            throw outage(refusal);
        }
        String snapshotId = run.checkpoint() == null ? null : run.checkpoint().snapshotId();
        return new Outcome(
                new CheckpointedRun.Result(run.runId(), snapshotId, run.steps().submitted(), run.recoveries()),
                RunCloser.whyUnfinished(run));
    }

    /** Whether waiting is the cure. */
    static boolean passes(ProblemException failure) {
        return failure.code() == ProblemCode.UNAVAILABLE
                || failure.code() == ProblemCode.CAPACITY_EXCEEDED
                || failure.code() == ProblemCode.QUOTA_EXCEEDED
                || failure.code() == ProblemCode.SANDBOX_PAUSED;
    }

    /** The one failure that Temporal retries by itself. */
    static ProblemException outage(ProblemException cause) {
        return new ProblemException(ProblemCode.UNAVAILABLE, cause.problem().detail());
    }

    private Progress ifDue(Run run, Next due, Consumer<Run> work) {
        if (run.next() == due) {
            try {
                work.accept(run);
            } catch (ProblemException failure) {
                throw passes(failure) ? outage(failure) : failure;
            }
        }
        Run now = runs.reread(run);
        return new Progress(now.next(), now.steps().done());
    }

    private static StepOutcome outcomeOf(Run run, RunStep step) {
        CommandResult result = step.result();
        return new StepOutcome(
                run.runId(),
                step.key(),
                step.index(),
                RunColumns.wordOf(step.state()),
                result == null ? null : result.exitCode(),
                result == null ? null : result.timedOut(),
                result == null ? null : result.outOfMemory(),
                result == null ? null : result.duration(),
                step.snapshotId(),
                step.attempts(),
                step.problem());
    }
}
