package dev.ramet.workflows.run;

import dev.ramet.workflows.Steps;
import dev.ramet.workflows.run.RunActivities.Next;
import dev.ramet.workflows.run.RunActivities.Outcome;
import dev.ramet.workflows.run.RunActivities.Progress;
import dev.ramet.workflows.run.RunActivities.RunRef;
import io.temporal.failure.ApplicationFailure;
import io.temporal.failure.CanceledFailure;
import io.temporal.workflow.CancellationScope;
import io.temporal.workflow.CompletablePromise;
import io.temporal.workflow.Workflow;
import java.util.function.Function;
import java.util.function.Supplier;

/** Admit, start, run each step as it comes, recover from a lost VM, make the last checkpoint, clean up. */
public final class CheckpointedRunWorkflow implements CheckpointedRun {
    /** A history is due to be cut after this many rounds of work, or this many events. */
    private static final int ROUNDS_PER_HISTORY = 250;

    private static final int EVENTS_PER_HISTORY = 2000;

    /** How many times as long a history may grow while updates wait in it. */
    private static final int STRETCH_FOR_UPDATES = 4;

    private final Steps<RunActivities> steps = new Steps<>(RunActivities.class);
    private final RunWork work = new RunWork();
    private final CompletablePromise<RunRef> admission = Workflow.newPromise();

    private int rounds;
    private int doneCount;
    private boolean woken;
    private boolean leaving;
    private int turnsGiven;
    private int turnsTaken;

    @Override
    public Result run(Request request) {
        RunRef run = admit(request);
        try {
            workUntilTheEnd(run);
        } catch (CanceledFailure _) {
            steps.insist(activities -> activities.requestRunCancel(run));
        }
        Outcome outcome = steps.insistOnGetting(activities -> activities.closeRun(run));
        answerWaitingUpdates();
        if (outcome.problem() != null) {
            CancellationScope.throwCanceled();
            throw outcome.problem().toFailure();
        }
        return outcome.result();
    }

    @Override
    public StepOutcome step(StepInput input) {
        StepOutcome submitted = inTurn(run -> steps.admit(activities -> activities.submitRunStep(run, input)));
        awaitEvenIfCancelled(() -> doneCount > submitted.index() || leaving);
        return steps.admit(activities -> activities.readRunStep(admission.get(), submitted.index()));
    }

    @Override
    public void finish() {
        inTurn(run -> {
            steps.insist(activities -> activities.requestRunFinish(run));
            return run;
        });
    }

    @Override
    public void wake() {
        woken = true;
    }

    private RunRef admit(Request request) {
        try {
            RunRef run = request.admitted() == null
                    ? steps.admit(activities ->
                            activities.admitRun(request, Workflow.getInfo().getFirstExecutionRunId()))
                    : request.admitted();
            admission.complete(run);
            return run;
        } catch (ApplicationFailure refusal) {
            admission.completeExceptionally(refusal);
            answerWaitingUpdates();
            throw refusal;
        }
    }

    /** Every history begins with a look at the catalog, so a wake-up that came to the one before is not lost. */
    private void workUntilTheEnd(RunRef run) {
        Next next = Next.STEP;
        while (next != Next.CLOSE) {
            if (next == Next.WAIT) {
                Workflow.await(() -> woken || historyIsFull());
            }
            if (historyIsFull()) {
                answerWaitingUpdates();
                CancellationScope.throwCanceled();
                Workflow.continueAsNew(new Continuation(run));
            }
            woken = false;
            rounds++;
            Progress progress = work.perform(next, run);
            doneCount = Math.max(doneCount, progress.doneCount());
            next = progress.next();
        }
    }

    private boolean historyIsFull() {
        int stretch = Workflow.isEveryHandlerFinished() ? 1 : STRETCH_FOR_UPDATES;
        return rounds >= ROUNDS_PER_HISTORY * stretch
                || Workflow.getInfo().getHistoryLength() >= (long) EVENTS_PER_HISTORY * stretch
                || (stretch == 1 && Workflow.getInfo().isContinueAsNewSuggested());
    }

    /** An update cannot outlive its history. It answers with its step as that is now. */
    private void answerWaitingUpdates() {
        leaving = true;
        awaitEvenIfCancelled(Workflow::isEveryHandlerFinished);
    }

    /** Handlers run side by side, but steps and the finish must reach the catalog in the order in which they came. */
    private <T> T inTurn(Function<RunRef, T> change) {
        int turn = turnsGiven++;
        awaitEvenIfCancelled(() -> turnsTaken == turn);
        try {
            return change.apply(admission.get());
        } finally {
            turnsTaken++;
            woken = true;
        }
    }

    private static void awaitEvenIfCancelled(Supplier<Boolean> condition) {
        Workflow.newDetachedCancellationScope(() -> Workflow.await(condition)).run();
    }
}
