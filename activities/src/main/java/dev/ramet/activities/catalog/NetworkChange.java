package dev.ramet.activities.catalog;

import static java.util.Objects.requireNonNullElse;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The parts of a {@link Network} that a request gives. Null leaves one as it is. It is stored and digested as JSON.
 *
 * @param secretIds by the guest's variable
 */
public record NetworkChange(
        @Nullable Egress egress,
        @Nullable Map<String, String> secretIds,
        @Nullable Boolean apiAccess) {
    public static final NetworkChange NONE = new NetworkChange(null, null, null);

    public boolean changesAnything() {
        return !equals(NONE);
    }

    /** For JSON that must stay as it was before networks, unless it has something to say of them. */
    public @Nullable NetworkChange orNull() {
        return changesAnything() ? this : null;
    }

    Map<String, String> givenSecretIds() {
        return requireNonNullElse(secretIds, Map.of());
    }
}
