package dev.ramet.workflows.evaluation;

import dev.ramet.workflows.Problem;
import dev.ramet.workflows.Steps;
import dev.ramet.workflows.evaluation.EvaluationActivities.Admitted;
import dev.ramet.workflows.evaluation.EvaluationActivities.Ended;
import dev.ramet.workflows.evaluation.EvaluationActivities.Ending;
import dev.ramet.workflows.evaluation.EvaluationActivities.EvaluationRef;
import io.temporal.failure.TemporalFailure;
import io.temporal.worker.Worker;
import io.temporal.workflow.CancellationScope;
import io.temporal.workflow.Workflow;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Admit, capture the source, try each candidate in a fork, keep the best, clean up. */
public final class BestOfNWorkflow implements BestOfN {
    private final Steps<EvaluationActivities> steps = new Steps<>(EvaluationActivities.class);
    private final EvaluationActivities patiently = Steps.patient(EvaluationActivities.class);

    public static void register(Worker worker) {
        worker.registerWorkflowImplementationTypes(BestOfNWorkflow.class);
    }

    @Override
    public Result evaluate(Request request) {
        Admitted admitted = steps.admit(activities ->
                activities.admitEvaluation(request, Workflow.getInfo().getFirstExecutionRunId()));
        EvaluationRef evaluation = admitted.evaluation();
        try {
            if (admitted.joined()) {
                patiently.awaitEvaluation(evaluation);
            } else {
                Progress progress = request.progress() == null ? capture(evaluation) : request.progress();
                boolean timedOut = tryEach(admitted, progress);
                patiently.keepBest(evaluation, timedOut);
            }
            CancellationScope.throwCanceled();
        } catch (TemporalFailure failure) {
            return CancellationScope.current().isCancelRequested()
                    ? cleanUp(evaluation, Ending.CANCELLED, null)
                    : cleanUp(evaluation, Ending.FAILED, Problem.of(failure));
        }
        return cleanUp(evaluation, Ending.COMPLETED, null);
    }

    private Progress capture(EvaluationRef evaluation) {
        Long millisLeft = patiently.captureSource(evaluation).millisLeft();
        return new Progress(0, List.of(), millisLeft == null ? null : Workflow.currentTimeMillis() + millisLeft);
    }

    /** Returns whether the total time ran out. */
    private boolean tryEach(Admitted admitted, Progress progress) {
        CancellationScope.throwCanceled();
        Window window = new Window(patiently, admitted, progress);
        Window.Stop stop = window.slide();
        if (stop == Window.Stop.HISTORY_FULL) {
            EvaluationRef evaluation = admitted.evaluation();
            Workflow.continueAsNew(
                    Request.referringTo(evaluation.tenantId(), evaluation.evaluationId(), window.progress()));
        }
        return stop == Window.Stop.TIMED_OUT;
    }

    private Result cleanUp(EvaluationRef evaluation, Ending ending, @Nullable Problem problem) {
        Ended ended = steps.insistOnGetting(activities -> activities.endEvaluation(evaluation, ending, problem));
        if (ended.problem() != null) {
            throw ended.problem().toFailure();
        }
        return ended.result();
    }
}
