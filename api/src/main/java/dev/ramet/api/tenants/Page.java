package dev.ramet.api.tenants;

import dev.ramet.activities.catalog.Position;
import dev.ramet.api.sandboxes.Cursors;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One page of a listing. */
record Page<T>(List<T> items, @Nullable String nextCursor) {
    /** Takes the {@link Cursors#rowsToRead} rows that follow a cursor. */
    static <T> Page<T> of(List<T> found, int limit, Function<T, Position> positionOf) {
        return found.size() > limit
                ? new Page<>(found.subList(0, limit), Cursors.after(positionOf.apply(found.get(limit - 1))))
                : new Page<>(found, null);
    }

    <D> List<D> map(Function<T, D> toDocument) {
        return items.stream().map(toDocument).toList();
    }
}
