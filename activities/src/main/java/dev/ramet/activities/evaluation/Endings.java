package dev.ramet.activities.evaluation;

import static java.util.Objects.requireNonNull;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.evaluation.records.Evaluation;
import dev.ramet.activities.evaluation.records.Ledger;
import dev.ramet.activities.evaluation.records.Words;
import dev.ramet.activities.owned.OwnedSandboxes;
import dev.ramet.activities.worker.Flights;
import dev.ramet.workflows.Problem;
import dev.ramet.workflows.evaluation.BestOfN;
import dev.ramet.workflows.evaluation.EvaluationActivities.Ending;
import dev.ramet.workflows.evaluation.EvaluationActivities.EvaluationRef;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/**
 * Carries out an evaluation's ending: hands over what it keeps, and removes all else. It needs no workflow, so a cancel
 * by REST works while Temporal is down, and the workflow's activities then end with their sandboxes.
 */
public final class Endings implements AutoCloseable {
    private static final int MAX_AT_ONCE = 64;
    private static final int RANKS_REPORTED = 20;

    private final Ledger ledger;
    private final OwnedSandboxes owned;
    private final Flights<Evaluation> flights = new Flights<>(MAX_AT_ONCE);

    public Endings(Ledger ledger, OwnedSandboxes owned) {
        this.ledger = ledger;
        this.owned = owned;
    }

    /** Records the ending, unless there is one, and starts the clean-up. If that fails, {@link Orphans} resumes it. */
    public Future<Evaluation> begin(EvaluationRef reference, Ending ending, @Nullable Problem problem) {
        return resume(ledger.decide(reference, ending, problem));
    }

    Future<Evaluation> resume(Evaluation decided) {
        return flights.startOrJoin(decided.evaluationId(), () -> cleanUp(decided.reference()));
    }

    BestOfN.Result resultOf(Evaluation ended) {
        String id = ended.evaluationId();
        Evaluation.Leader winner = ended.winner();
        return new BestOfN.Result(
                id,
                Words.of(ended.state()),
                ended.timedOut(),
                winner == null
                        ? null
                        : new BestOfN.Winner(
                                winner.name(),
                                winner.score(),
                                ended.keptSandboxOf(ledger.candidates().get(id, winner.index())),
                                winner.snapshotId()),
                ledger.candidates().counts(id),
                ledger.candidates().best(id, RANKS_REPORTED).stream()
                        .map(each -> new BestOfN.Ranked(each.name(), Words.of(each.status()), each.score()))
                        .toList());
    }

    @Override
    public void close() {
        flights.close();
    }

    private Evaluation cleanUp(EvaluationRef reference) {
        Evaluation evaluation = ledger.evaluations().get(reference);
        if (evaluation.ended()) {
            return evaluation;
        }
        try {
            if (evaluation.ending() == Ending.COMPLETED) {
                handOver(evaluation);
            }
            owned.close(evaluation.owner(), false);
        } catch (ProblemException refusal) {
            // Cleaning up is over only when the host confirms it.
            throw Contest.again(refusal.problem().detail());
        }
        return ledger.finish(reference);
    }

    private void handOver(Evaluation evaluation) {
        Evaluation.Leader winner = evaluation.leader();
        if (winner != null) {
            owned.giveSnapshot(evaluation.owner(), winner.snapshotId());
        }
        ledger.candidates().holding(evaluation.evaluationId()).stream()
                .filter(evaluation::keeps)
                .forEach(kept -> owned.giveSandbox(evaluation.owner(), requireNonNull(kept.sandboxId())));
    }
}
