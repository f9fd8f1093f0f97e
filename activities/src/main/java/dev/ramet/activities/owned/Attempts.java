package dev.ramet.activities.owned;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.catalog.Catalog;
import dev.ramet.activities.catalog.Operation;
import dev.ramet.activities.catalog.Ticket;
import dev.ramet.activities.hosts.HostClient;
import dev.ramet.activities.identity.Ids;
import dev.ramet.activities.owned.OwnedSandboxes.Owner;
import dev.ramet.workflows.Problem;
import dev.ramet.workflows.ProblemCode;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/** The operations that one of an owner's keys stands for, numbered from 0. All but the last have failed. */
final class Attempts {
    /** Up to here the callers' own pace of retries is slow enough. */
    private static final Duration BRIEF_SHORTAGE = Duration.ofSeconds(15);

    private static final Duration MAX_REST = Duration.ofSeconds(30);
    private static final int SHORTAGE_PER_REST = 8;

    private final Catalog catalog;
    private final Owner owner;
    private final Operation.Kind kind;
    private final String key;

    /** It may not have begun. */
    record Attempt(int number, Ticket ticket, Optional<Operation> operation) {
        Optional<Problem> problem() {
            return operation.map(Operation::problem);
        }
    }

    Attempts(Catalog catalog, Owner owner, Operation.Kind kind, String key) {
        this.catalog = catalog;
        this.owner = owner;
        this.kind = kind;
        this.key = key;
    }

    /** The first that has not failed. A full disk can leave thousands before it, so this doubles and then halves. */
    Attempt current() {
        int lastFailed = -1;
        Attempt open = at(0);
        while (open.problem().isPresent()) {
            lastFailed = open.number();
            open = at(2 * lastFailed + 1);
        }
        while (open.number() - lastFailed > 1) {
            Attempt middle = at((lastFailed + open.number()) / 2);
            if (middle.problem().isPresent()) {
                lastFailed = middle.number();
            } else {
                open = middle;
            }
        }
        return open;
    }

    boolean failedAtLeast(int times, Attempt before, Predicate<Problem> how) {
        return IntStream.range(0, before.number())
                        .filter(number -> at(number).problem().filter(how).isPresent())
                        .limit(times)
                        .count()
                == times;
    }

    /**
     * Spaces attempts out as a shortage or an outage of the bucket lasts, since each leaves rows behind. It refuses as unavailable, because callers
     * answer capacity_exceeded by giving things up, and there may be room by now.
     */
    void requireRestBefore(Attempt next) {
        if (next.number() == 0) {
            return;
        }
        Attempt last = at(next.number() - 1);
        last.problem()
                .filter(problem ->
                        (problem.code() == ProblemCode.CAPACITY_EXCEEDED || HostClient.isBucketOutage(problem))
                                && isResting(last))
                .ifPresent(shortage -> {
                    throw new ProblemException(ProblemCode.UNAVAILABLE, shortage.detail());
                });
    }

    private boolean isResting(Attempt last) {
        long lastMillis = failedAtMillis(last);
        long shortageMillis = lastMillis - failedAtMillis(at(0));
        long restedMillis = System.currentTimeMillis() - lastMillis;
        // A clock that was set back must not prolong the rest.
        return shortageMillis > BRIEF_SHORTAGE.toMillis()
                && restedMillis >= 0
                && restedMillis < Math.min(shortageMillis / SHORTAGE_PER_REST, MAX_REST.toMillis());
    }

    private long failedAtMillis(Attempt failed) {
        return catalog.database()
                .sql(
                        "SELECT finished_at_millis FROM operations WHERE tenant_id = ? AND key_digest = ?",
                        owner.tenantId(),
                        failed.ticket().keyDigest())
                .query((row, _) -> row.getLong(1))
                .optional()
                .orElse(0L);
    }

    private Attempt at(int number) {
        String keyDigest = Ids.digest(owner.ownerId(), kind.wireName(), key, Integer.toString(number));
        Ticket ticket = new Ticket(owner.tenantId(), kind, keyDigest, "", null, owner.ownerId());
        return new Attempt(number, ticket, catalog.operations().findByKey(ticket));
    }
}
