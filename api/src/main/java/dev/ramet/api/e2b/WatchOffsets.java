package dev.ramet.api.e2b;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.catalog.Database;
import dev.ramet.activities.catalog.Sandbox;
import dev.ramet.activities.guest.GuestWatches;
import dev.ramet.workflows.ProblemCode;
import java.time.Duration;
import java.time.InstantSource;

/** How far each polled watch has been read. The client does not say, and its next poll may reach another replica. */
final class WatchOffsets {
    /** Longer than the guest keeps a watch that nobody reads, also if it is paused for a while in between. */
    private static final Duration RETENTION = Duration.ofDays(7);
    /** A watch without events has its row touched only this often. */
    private static final Duration TOUCH_INTERVAL = Duration.ofHours(1);

    private final Database database;
    private final InstantSource clock;

    record Place(long offset, long readAtMillis) {}

    WatchOffsets(Database database, InstantSource clock) {
        this.database = database;
        this.clock = clock;
    }

    void add(Sandbox sandbox, GuestWatches.Started watch) {
        database.update(
                "INSERT INTO e2b_watchers (sandbox_id, watch_id, tenant_id, next_offset, read_at_millis) VALUES (?, ?, ?, ?, ?)",
                sandbox.sandboxId(),
                watch.watchId(),
                sandbox.tenantId(),
                watch.nextOffset(),
                clock.millis());
    }

    Place get(Sandbox sandbox, String watchId) {
        return database.sql(
                        "SELECT next_offset, read_at_millis FROM e2b_watchers WHERE sandbox_id = ? AND watch_id = ?",
                        sandbox.sandboxId(),
                        watchId)
                .query((row, _) -> new Place(row.getLong(1), row.getLong(2)))
                .optional()
                .orElseThrow(() -> new ProblemException(
                        ProblemCode.NOT_FOUND, "There is no watcher %s.".formatted(ProblemException.quote(watchId))));
    }

    /** Returns false if another poll has taken these events. */
    boolean advance(Sandbox sandbox, String watchId, Place from, long offset) {
        long nowMillis = clock.millis();
        return (offset == from.offset() && nowMillis - from.readAtMillis() < TOUCH_INTERVAL.toMillis())
                || database.update(
                                "UPDATE e2b_watchers SET next_offset = ?, read_at_millis = ? WHERE sandbox_id = ? AND watch_id = ? AND next_offset = ?",
                                offset,
                                nowMillis,
                                sandbox.sandboxId(),
                                watchId,
                                from.offset())
                        == 1;
    }

    void remove(Sandbox sandbox, String watchId) {
        database.update("DELETE FROM e2b_watchers WHERE sandbox_id = ? AND watch_id = ?", sandbox.sandboxId(), watchId);
    }

    void prune() {
        database.update("DELETE FROM e2b_watchers WHERE read_at_millis < ?", clock.millis() - RETENTION.toMillis());
    }
}
