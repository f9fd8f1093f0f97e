package dev.ramet.activities.run;

import dev.ramet.activities.catalog.Changes;
import java.time.Duration;
import java.util.function.Predicate;
import java.util.function.Supplier;

/** Lets requests wait for a run. */
public final class RunChanges {
    private final Changes changes;

    public RunChanges(Changes changes) {
        this.changes = changes;
    }

    /** Returns the first reading that is settled, or the last one within the patience. */
    public <T> T await(Run run, Duration patience, Supplier<T> read, Predicate<T> settled) {
        return changes.await(run.owner().ownerId(), patience, read, settled);
    }

    void announce(Run run) {
        changes.announce(run.owner().ownerId());
    }
}
