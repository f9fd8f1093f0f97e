package dev.ramet.activities.evaluation;

import static java.util.Objects.requireNonNull;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.catalog.Sandbox;
import dev.ramet.activities.evaluation.records.Candidate;
import dev.ramet.activities.evaluation.records.CandidateLedger;
import dev.ramet.activities.evaluation.records.Definition;
import dev.ramet.activities.evaluation.records.Evaluation;
import dev.ramet.activities.evaluation.records.Ledger;
import dev.ramet.activities.owned.OwnedSandboxes;
import dev.ramet.workflows.ProblemCode;
import java.time.Duration;
import java.util.Map;
import java.util.stream.Stream;

/** Sees to it that a winner is a live sandbox, by bringing it back from its snapshot if need be. */
public final class Winners {
    /** After this long without room, or this many lost sandboxes, the winner is reported with its snapshot alone. */
    private static final Duration ROOM_PATIENCE = Duration.ofMinutes(10);

    private static final int MAX_LOSSES = 2 * Contest.MAX_ATTEMPTS;

    private final Ledger ledger;
    private final CandidateLedger standings;
    private final OwnedSandboxes owned;
    private final Room room;

    public Winners(Ledger ledger, CandidateLedger standings, OwnedSandboxes owned, Room room) {
        this.ledger = ledger;
        this.standings = standings;
        this.owned = owned;
        this.room = room;
    }

    /** For an evaluation that has stopped. Throws as unavailable until it is to be called no more. */
    void keep(Evaluation evaluation) {
        Evaluation.Leader leader = evaluation.leader();
        if (leader == null
                || evaluation.ending() != null
                || evaluation.definition().keep() == Definition.Keep.NONE) {
            return;
        }
        Candidate winner = ledger.candidates().get(evaluation.evaluationId(), leader.index());
        try {
            if (winner.sandboxId() == null) {
                winner = revive(evaluation, winner, leader.snapshotId());
            }
            requireAlive(evaluation, winner);
        } catch (ProblemException failure) {
            onFailure(evaluation, winner, failure);
        }
    }

    private Candidate revive(Evaluation evaluation, Candidate winner, String snapshotId) {
        Stream.concat(
                        Stream.ofNullable(winner.lostSandboxId()),
                        ledger.candidates().released(evaluation.evaluationId()).stream()
                                .map(stopped -> requireNonNull(stopped.sandboxId())))
                .forEach(sandboxId -> owned.destroy(evaluation.owner(), sandboxId));
        Sandbox sandbox = owned.restore(
                evaluation.owner(),
                Contest.key("revival", winner),
                snapshotId,
                new OwnedSandboxes.Options(Map.of(), Map.of(), null));
        return standings.revive(evaluation.reference(), winner, sandbox.sandboxId());
    }

    private void requireAlive(Evaluation evaluation, Candidate winner) {
        if (winner.sandboxId() == null || winner.holding() == Candidate.Holding.RELEASED) {
            throw new ProblemException(ProblemCode.SANDBOX_NOT_FOUND, "Its sandbox was destroyed to make room.");
        }
        owned.awake(evaluation.owner(), winner.sandboxId()).requireAlive();
    }

    private void onFailure(Evaluation evaluation, Candidate winner, ProblemException failure) {
        String cause = failure.problem().detail();
        if (failure.code() == ProblemCode.UNAVAILABLE || failure.code() == ProblemCode.SANDBOX_PAUSED) {
            throw Contest.again(cause);
        }
        if (failure.code() == ProblemCode.CAPACITY_EXCEEDED
                && ledger.events().silence(evaluation).compareTo(ROOM_PATIENCE) < 0) {
            room.make(evaluation.reference());
            throw Contest.again(cause);
        }
        if (failure.code() == ProblemCode.QUOTA_EXCEEDED && room.makeWithinQuota(evaluation.reference())) {
            throw Contest.again(cause);
        }
        standings.lose(evaluation.reference(), winner, "only its snapshot is kept. " + cause);
        if ((winner.sandboxId() != null || Contest.meansLoss(failure)) && winner.losses() < MAX_LOSSES) {
            throw Contest.again(cause);
        }
    }
}
