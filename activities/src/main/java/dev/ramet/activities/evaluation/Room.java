package dev.ramet.activities.evaluation;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toSet;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.catalog.Catalog;
import dev.ramet.activities.catalog.Quotas;
import dev.ramet.activities.catalog.Sandbox;
import dev.ramet.activities.catalog.Sandboxes;
import dev.ramet.activities.catalog.Vms;
import dev.ramet.activities.evaluation.records.Candidate;
import dev.ramet.activities.evaluation.records.CandidateLedger;
import dev.ramet.activities.evaluation.records.Definition;
import dev.ramet.activities.evaluation.records.Evaluation;
import dev.ramet.activities.evaluation.records.Ledger;
import dev.ramet.activities.hosts.HostClient;
import dev.ramet.activities.hosts.Hosts;
import dev.ramet.activities.owned.OwnedSandboxes;
import dev.ramet.workflows.ProblemCode;
import dev.ramet.workflows.evaluation.EvaluationActivities.EvaluationRef;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What an evaluation gives up when the host or its quota is full, so that it never waits for room that it holds itself. */
public final class Room {
    /** A shortage that passes by itself should not cost the user a kept sandbox. */
    private static final Duration PATIENCE = Duration.ofMinutes(1);

    /** A shortage of disk that is no older than this is taken for the cause of a refusal. */
    private static final Duration JUST_NOW = Duration.ofSeconds(10);

    private static final String DISK_WAS_FULL = "the host's disk was full";

    private final Ledger ledger;
    private final CandidateLedger standings;
    private final OwnedSandboxes owned;
    private final Sandboxes sandboxes;
    private final Vms vms;
    private final Quotas quotas;
    private final Hosts hosts;

    public Room(Ledger ledger, CandidateLedger standings, OwnedSandboxes owned, Catalog catalog, Hosts hosts) {
        this.ledger = ledger;
        this.standings = standings;
        this.owned = owned;
        this.sandboxes = catalog.sandboxes();
        this.vms = catalog.vms();
        this.quotas = catalog.quotas();
        this.hosts = hosts;
    }

    /** A guest whose writes wait for room is refused nothing, so nobody calls {@link #make} for it. */
    public void relieveStalled() {
        for (Evaluation evaluation : ledger.evaluations().unfinished()) {
            if (evaluation.definition().keep() == Definition.Keep.ALL
                    && !evaluation.stopped()
                    && hasWaitedEnough(evaluation)
                    && anyWaitsForDisk(evaluation)) {
                releaseLoser(evaluation, DISK_WAS_FULL);
            }
        }
    }

    /** Frees at most one sandbox. The caller then tries again. */
    void make(EvaluationRef reference) {
        Evaluation evaluation = ledger.evaluations().get(reference);
        Evaluation.Leader leader = evaluation.leader();
        try {
            if (evaluation.definition().keep() == Definition.Keep.ALL) {
                shrinkKept(evaluation);
            } else if (leader != null && !ledger.candidates().anyIsRunning(evaluation.evaluationId())) {
                // It comes back from its snapshot, if it wins.
                release(evaluation, ledger.candidates().get(evaluation.evaluationId(), leader.index()), null);
            }
        } catch (ProblemException refusal) {
            throw Contest.again(refusal.problem().detail());
        }
    }

    /** As {@link #make}, after a refusal by the quota. Returns false once there is nothing left to wait for. */
    boolean makeWithinQuota(EvaluationRef reference) {
        Evaluation evaluation = ledger.evaluations().get(reference);
        if (evaluation.definition().keep() != Definition.Keep.ALL || quotas.hasRoomForSandbox(evaluation.tenantId())) {
            make(reference);
        } else if (!isTrying(evaluation) && !quotas.isOwnedSandboxStarting(evaluation.tenantId())) {
            try {
                releaseForQuota(evaluation);
            } catch (ProblemException refusal) {
                throw Contest.again(refusal.problem().detail());
            }
        }
        return quotas.isOwnedSandboxStarting(evaluation.tenantId())
                || ledger.evaluations().unfinished().stream()
                        .filter(any -> any.tenantId().equals(evaluation.tenantId()))
                        .anyMatch(any -> !hasWaitedEnough(any) || isTrying(any));
    }

    /** A paused sandbox still counts, so one has to go. A leader comes back from its snapshot, if it wins. */
    private void releaseForQuota(Evaluation evaluation) {
        List<Candidate> kept = ledger.candidates().holding(evaluation.evaluationId());
        if (kept.size() == 1 && evaluation.isLedBy(kept.getFirst().index()) && !evaluation.stopped()) {
            release(evaluation, kept.getFirst(), null);
        } else {
            releaseLoser(evaluation, "the tenant's quota of sandboxes was used up");
        }
    }

    private boolean isTrying(Evaluation evaluation) {
        return !evaluation.stopped() && ledger.candidates().anyIsRunning(evaluation.evaluationId());
    }

    private void shrinkKept(Evaluation evaluation) {
        Optional<Candidate> live = ledger.candidates().holding(evaluation.evaluationId()).stream()
                .filter(candidate -> candidate.holding() == Candidate.Holding.LIVE)
                .filter(candidate -> !evaluation.stopped() || !evaluation.isLedBy(candidate.index()))
                .findFirst();
        // A paused sandbox holds only disk, so giving one up cures no other shortage.
        boolean diskIsFull = live.isPresent() ? !pause(evaluation, live.get()) : anyHostLacksDisk(evaluation);
        if (diskIsFull && hasWaitedEnough(evaluation)) {
            releaseLoser(evaluation, DISK_WAS_FULL);
        }
    }

    private boolean anyHostLacksDisk(Evaluation evaluation) {
        return vms.hostsOfOwner(evaluation.tenantId(), evaluation.owner().ownerId()).stream()
                .filter(hostId -> !hosts.isSilent(hostId))
                .map(hosts::byId)
                .filter(host -> !host.isLost())
                .map(HostClient::describe)
                .anyMatch(host ->
                        host.hasDiskShortageAgeMillis() && host.getDiskShortageAgeMillis() <= JUST_NOW.toMillis());
    }

    private boolean anyWaitsForDisk(Evaluation evaluation) {
        Map<String, Set<String>> vmIdsByHost = ledger.candidates().running(evaluation.evaluationId()).stream()
                .flatMap(candidate -> sandboxes.find(requireNonNull(candidate.sandboxId())).stream())
                .collect(groupingBy(sandbox -> sandbox.spec().hostId(), mapping(Sandbox::vmId, toSet())));
        return vmIdsByHost.entrySet().stream()
                .flatMap(onHost -> hosts.byId(onHost.getKey()).listSandboxes().stream()
                        .filter(status -> onHost.getValue().contains(status.getSandboxId())))
                .anyMatch(status -> status.hasDiskStallAgeMillis() && status.getDiskStallAgeMillis() == 0);
    }

    private boolean hasWaitedEnough(Evaluation evaluation) {
        return ledger.events().silence(evaluation).compareTo(PATIENCE) >= 0;
    }

    private void releaseLoser(Evaluation evaluation, String cause) {
        List<Candidate> kept = ledger.candidates().holding(evaluation.evaluationId());
        // The leader is read second: a candidate that has finished by then and does not lead afterwards never will.
        Evaluation now = ledger.evaluations().get(evaluation.reference());
        kept.stream()
                .filter(candidate -> !now.isLedBy(candidate.index()))
                .findFirst()
                .ifPresent(loser -> release(now, loser, "its sandbox was not kept: " + cause));
    }

    /** False if there is no room for that either. */
    private boolean pause(Evaluation evaluation, Candidate candidate) {
        try {
            owned.pause(evaluation.owner(), requireNonNull(candidate.sandboxId()));
            standings.notePaused(evaluation.reference(), candidate);
            return true;
        } catch (ProblemException refusal) {
            if (refusal.code() != ProblemCode.CAPACITY_EXCEEDED) {
                throw refusal;
            }
            return false;
        }
    }

    private void release(Evaluation evaluation, Candidate read, @Nullable String reason) {
        Candidate candidate = standings.release(evaluation.reference(), read, reason);
        if (candidate.holding() == Candidate.Holding.RELEASED && candidate.sandboxId() != null) {
            owned.destroy(evaluation.owner(), candidate.sandboxId());
        }
    }
}
