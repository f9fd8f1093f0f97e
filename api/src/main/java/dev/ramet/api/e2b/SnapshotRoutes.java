package dev.ramet.api.e2b;

import static java.util.Objects.requireNonNull;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.catalog.Snapshot;
import dev.ramet.activities.identity.Ids;
import dev.ramet.api.access.Caller;
import dev.ramet.api.sandboxes.Progress;
import dev.ramet.api.sandboxes.SnapshotInventory;
import dev.ramet.api.sandboxes.Snapshotting;
import dev.ramet.workflows.ProblemCode;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** Snapshots, which E2B's clients use and delete as templates. */
@Component
final class SnapshotRoutes implements E2bResource.Part {
    private static final int LARGEST_PAGE = 1000;

    private final Snapshotting snapshotting;
    private final SnapshotInventory inventory;
    private final Outcomes outcomes;

    record NewSnapshot(@Nullable String name, @Nullable Boolean memory) {}

    SnapshotRoutes(Snapshotting snapshotting, SnapshotInventory inventory, Outcomes outcomes) {
        this.snapshotting = snapshotting;
        this.inventory = inventory;
        this.outcomes = outcomes;
    }

    @Override
    public List<Route> routes() {
        return List.of(
                Route.control("POST", "sandboxes/{id}/snapshots", "snapshotSandbox", this::take),
                Route.control("GET", "snapshots", "listSnapshots", this::list),
                Route.control("DELETE", "templates/(?!tags$){id}", "deleteSnapshot", this::delete));
    }

    /** A name stands for the newest snapshot that has it. */
    Optional<Snapshot> find(Caller caller, String idOrName) {
        if (Ids.isSnapshot(idOrName)) {
            return Optional.of(inventory.get(caller, idOrName));
        }
        SnapshotInventory.Page page = inventory.list(caller, null, idOrName, LARGEST_PAGE, null);
        while (page.nextCursor() != null) {
            page = inventory.list(caller, null, idOrName, LARGEST_PAGE, page.nextCursor());
        }
        return page.snapshots().reversed().stream().findFirst();
    }

    private Reply take(Call call) throws IOException {
        NewSnapshot body = call.body(NewSnapshot.class);
        Refusal.unsupportedIf(Boolean.FALSE.equals(body.memory()), "a snapshot without memory");
        Progress begun = snapshotting.snapshot(
                call.caller(), call.idempotencyKey(), call.id, body.name(), Outcomes.WAIT_SECONDS);
        Snapshot snapshot = requireNonNull(outcomes.await(call, begun).snapshot());
        call.createdIds = List.of(snapshot.snapshotId());
        return Reply.created(describe(snapshot));
    }

    private Reply list(Call call) {
        call.requireQueryWithin("sandboxID", "name", "limit", "nextToken");
        SnapshotInventory.Page page = inventory.list(
                call.caller(), call.query("sandboxID"), call.query("name"), call.pageSize(), call.query("nextToken"));
        return new Reply.Whole(
                200, page.snapshots().stream().map(SnapshotRoutes::describe).toList(), page.nextCursor());
    }

    private Reply delete(Call call) {
        Snapshot snapshot = find(call.caller(), call.id)
                .orElseThrow(() -> new ProblemException(
                        ProblemCode.SNAPSHOT_NOT_FOUND,
                        "There is no snapshot %s.".formatted(ProblemException.quote(call.id))));
        call.target = snapshot.snapshotId();
        outcomes.await(
                call,
                snapshotting.delete(
                        call.caller(), call.idempotencyKey(), snapshot.snapshotId(), Outcomes.WAIT_SECONDS));
        return Reply.NO_CONTENT;
    }

    private static Map<String, Object> describe(Snapshot snapshot) {
        return Map.of(
                "snapshotID",
                snapshot.snapshotId(),
                "names",
                Stream.ofNullable(snapshot.name()).toList());
    }
}
