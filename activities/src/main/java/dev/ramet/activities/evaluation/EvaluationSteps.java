package dev.ramet.activities.evaluation;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.evaluation.records.Evaluation;
import dev.ramet.activities.evaluation.records.Ledger;
import dev.ramet.activities.owned.OwnedSandboxes;
import dev.ramet.activities.worker.Flights;
import dev.ramet.activities.worker.WorkflowChain;
import dev.ramet.workflows.Problem;
import dev.ramet.workflows.ProblemCode;
import dev.ramet.workflows.evaluation.BestOfN;
import dev.ramet.workflows.evaluation.EvaluationActivities;
import io.temporal.activity.Activity;
import io.temporal.activity.ActivityExecutionContext;
import io.temporal.client.ActivityCompletionException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import org.jspecify.annotations.Nullable;

/** The workflow's steps, done on the catalog and on the evaluation's own sandboxes. */
public final class EvaluationSteps implements EvaluationActivities, AutoCloseable {
    /** Of all evaluations together, so that they leave most of the worker's slots to everything else. */
    private static final int MAX_CANDIDATES_AT_ONCE = 512;

    private static final Duration CAPTURE_ROOM_PATIENCE = Duration.ofMinutes(10);

    private final EvaluationAdmission admission;
    private final Ledger ledger;
    private final OwnedSandboxes owned;
    private final Contest contest;
    private final Winners winners;
    private final Endings endings;
    private final InstantSource clock;
    private final Flights<Tried> candidates = new Flights<>(MAX_CANDIDATES_AT_ONCE);

    public EvaluationSteps(
            EvaluationAdmission admission,
            Ledger ledger,
            OwnedSandboxes owned,
            Contest contest,
            Winners winners,
            Endings endings,
            InstantSource clock) {
        this.admission = admission;
        this.ledger = ledger;
        this.owned = owned;
        this.contest = contest;
        this.winners = winners;
        this.endings = endings;
        this.clock = clock;
    }

    @Override
    public Admitted admitEvaluation(BestOfN.Request request, String firstExecutionId) {
        WorkflowChain caller = WorkflowChain.calling(firstExecutionId);
        Evaluation evaluation = admission.admit(request, caller);
        boolean own = evaluation.workflow().workflowId().equals(caller.workflowId());
        if (own && !evaluation.workflow().equals(caller)) {
            ledger.claim(evaluation, caller);
        }
        return new Admitted(
                evaluation.reference(),
                evaluation.candidateCount(),
                evaluation.definition().concurrency(),
                !own || evaluation.ended());
    }

    @Override
    public Captured captureSource(EvaluationRef reference) {
        Evaluation evaluation = ledger.evaluations().get(reference);
        if (evaluation.startedAt() == null && !evaluation.stopped()) {
            evaluation = ledger.start(reference, capture(evaluation));
        }
        Long limitMillis = evaluation.definition().totalTimeoutMillis();
        Instant startedAt = evaluation.startedAt();
        return new Captured(
                limitMillis == null || startedAt == null
                        ? null
                        : startedAt.toEpochMilli() + limitMillis - clock.millis());
    }

    @Override
    public Tried tryCandidate(EvaluationRef reference, int index) {
        ActivityExecutionContext context = Activity.getExecutionContext();
        try {
            return Flights.await(
                    candidates.startOrJoin(
                            reference.evaluationId() + "/" + index, () -> contest.tryCandidate(reference, index)),
                    () -> context.heartbeat(null));
        } catch (ActivityCompletionException _) {
            throw Contest.again("Temporal has stopped waiting for this attempt. The candidate runs on.");
        }
    }

    @Override
    public void keepBest(EvaluationRef reference, boolean timedOut) {
        winners.keep(ledger.stop(reference, timedOut));
    }

    @Override
    public void awaitEvaluation(EvaluationRef reference) {
        if (!ledger.evaluations().get(reference).ended()) {
            throw Contest.again("Another workflow is running the evaluation.");
        }
    }

    @Override
    public Ended endEvaluation(EvaluationRef reference, Ending ending, @Nullable Problem problem) {
        Evaluation ended = Flights.await(endings.begin(reference, ending, problem), () -> {});
        return new Ended(endings.resultOf(ended), ended.problem());
    }

    @Override
    public void close() {
        candidates.close();
    }

    private String capture(Evaluation evaluation) {
        try {
            return owned.capture(evaluation.owner(), "source", evaluation.sourceId(), false);
        } catch (ProblemException refusal) {
            if (refusal.code() == ProblemCode.CAPACITY_EXCEEDED
                    && ledger.events().silence(evaluation).compareTo(CAPTURE_ROOM_PATIENCE) < 0) {
                throw Contest.again(refusal.problem().detail());
            }
            throw refusal;
        }
    }
}
