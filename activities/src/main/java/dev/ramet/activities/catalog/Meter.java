package dev.ramet.activities.catalog;

import dev.ramet.activities.catalog.Intervals.Holding;
import dev.ramet.activities.catalog.Intervals.Kind;
import dev.ramet.activities.catalog.Intervals.Open;
import dev.ramet.activities.catalog.Intervals.Series;
import dev.ramet.proto.host.Size;
import java.time.Duration;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Records what each sandbox holds, as intervals of time. They open and close in the transaction that changes the
 * sandbox, so a crash leaves neither a gap nor an overlap.
 */
public final class Meter {
    public static final long OPEN_END_MILLIS = Long.MAX_VALUE;

    /** A disk that grows slowly would otherwise add a row with every measurement. */
    private static final int SMALL_CHANGE_DIVISOR = 100;

    private static final Duration SMALL_CHANGE_DELAY = Duration.ofMinutes(5);

    private final Database database;
    private final SandboxRows sandboxes;
    private final Intervals intervals;
    private final Sightings sightings;
    private final InstantSource clock;

    /** Whom stored bytes count for. The sandbox's id is empty if none is known. */
    public record Holder(String tenantId, String sandboxId) {}

    Meter(Database database, InstantSource clock) {
        this.database = database;
        this.sandboxes = new SandboxRows(database);
        this.intervals = new Intervals(database);
        this.sightings = new Sightings(database);
        this.clock = clock;
    }

    /**
     * The host has just listed its VMs, and the sandboxes whose VMs were dead have been marked as failed. This writes
     * nothing, so that a busy catalog does not delay the next listing.
     */
    public void noteSeen(String hostId) {
        sightings.note(hostId, clock.millis());
    }

    /** Makes what {@link #noteSeen} has noted outlast a restart. */
    public void storeSightings() {
        sightings.store();
    }

    /** Takes a measurement of everything that is stored. Whoever is not in it holds nothing. */
    public void recordStored(Map<Holder, Long> measured) {
        // Mostly nothing has changed, and a read keeps no writer waiting.
        if (!storageChanges(measured).isEmpty()) {
            database.write(() -> {
                Map<Series, Long> changes = storageChanges(measured);
                changes.forEach(this::changeStored);
                return changes.size();
            });
        }
    }

    /** Begins to count the sandboxes that a release without a meter left running. */
    void adoptRunning() {
        List<Sandbox> uncounted = sandboxes.select("""
                state IN ('running', 'pausing') AND NOT EXISTS (
                    SELECT 1 FROM usage_intervals i
                    WHERE i.tenant_id = sandboxes.tenant_id AND i.sandbox_id = sandboxes.sandbox_id
                      AND i.kind = 'compute' AND i.end_millis = ?)
                """, OPEN_END_MILLIS);
        if (!uncounted.isEmpty()) {
            database.write(() -> {
                uncounted.forEach(sandbox -> follow(sandbox.sandboxId()));
                return uncounted.size();
            });
        }
    }

    /** For the transaction in which an operation's new sandboxes, which all have the same labels, begin to run. */
    void start(Operation operation) {
        Sandbox first = read(operation.sandboxIds().getFirst()).orElseThrow();
        intervals.openForNewSandboxes(operation, labelSetOf(first), clock.millis());
    }

    /** For a transaction that has changed the sandbox's state, size or labels. It is safe to repeat. */
    void follow(String sandboxId) {
        Sandbox sandbox = read(sandboxId).orElseThrow();
        long nowMillis = clock.millis();
        Series compute = new Series(sandbox.tenantId(), sandboxId, Kind.COMPUTE);
        Size size = sandbox.spec().size();
        if (sandbox.runsIn(sandbox.vmId())) {
            hold(compute, new Holding(labelSetOf(sandbox), size.getVcpus(), size.getMemoryMib(), 0), nowMillis);
        } else if (sandbox.state() == Sandbox.State.FAILED) {
            // Its VM may have died long ago, while nobody was looking.
            hold(
                    compute,
                    null,
                    Math.min(nowMillis, sightings.lastMillis(sandbox.spec().hostId())));
        } else {
            hold(compute, null, nowMillis);
        }
        intervals
                .openOf(new Series(sandbox.tenantId(), sandboxId, Kind.STORAGE))
                .ifPresent(storage -> {
                    String labelSet = labelSetOf(sandbox);
                    if (!labelSet.equals(storage.holding().labelSet())) {
                        hold(storage.series(), new Holding(labelSet, 0, 0, storage.latestBytes()), nowMillis);
                    }
                });
    }

    private Map<Series, Long> storageChanges(Map<Holder, Long> measured) {
        Map<Series, Long> changes = new HashMap<>();
        measured.forEach((holder, bytes) -> {
            if (bytes > 0) {
                changes.put(new Series(holder.tenantId(), holder.sandboxId(), Kind.STORAGE), bytes);
            }
        });
        for (Open open : intervals.openOfStorage()) {
            long bytes = changes.computeIfAbsent(open.series(), _ -> 0L);
            if (bytes == open.latestBytes() && mayGoOn(open, bytes)) {
                changes.remove(open.series());
            }
        }
        return changes;
    }

    private void changeStored(Series series, long bytes) {
        if (bytes == 0) {
            hold(series, null, clock.millis());
        } else if (intervals.openOf(series).filter(open -> mayGoOn(open, bytes)).isPresent()) {
            intervals.setLatestBytes(series, bytes);
        } else {
            String labelSet = read(series.sandboxId()).map(this::labelSetOf).orElse("");
            hold(series, new Holding(labelSet, 0, 0, bytes), clock.millis());
        }
    }

    private boolean mayGoOn(Open storage, long bytes) {
        long chargedBytes = storage.holding().storedBytes();
        return bytes == chargedBytes
                || (Math.abs(bytes - chargedBytes) < chargedBytes / SMALL_CHANGE_DIVISOR
                        && clock.millis() - storage.startMillis() < SMALL_CHANGE_DELAY.toMillis());
    }

    /** From this time on the series holds that, or with null nothing. */
    private void hold(Series series, @Nullable Holding holding, long fromMillis) {
        Optional<Open> open = intervals.openOf(series);
        if (open.isPresent() && open.get().holding().equals(holding)) {
            return;
        }
        open.ifPresent(interval -> intervals.close(interval, fromMillis));
        if (holding != null) {
            intervals.open(series, holding, fromMillis);
        }
    }

    private String labelSetOf(Sandbox sandbox) {
        return intervals.labelSetOf(sandbox.tenantId(), sandbox.spec().labels());
    }

    private Optional<Sandbox> read(String sandboxId) {
        return sandboxes.select("sandbox_id = ?", sandboxId).stream().findFirst();
    }
}
