package dev.ramet.api.e2b;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * What E2B's API knows of a sandbox beyond its own row.
 *
 * @param template as the client named it; null if the sandbox was made through another API
 * @param isAsUser calls default to the account {@code user} and its home, and not to the template's own
 * @param isPublic its preview hosts need no token
 * @param pauses its timeout pauses it, and does not destroy it
 * @param endsAt null if it has no timeout, or has yet to run
 */
record Terms(
        @Nullable String template,
        boolean isAsUser,
        boolean isPublic,
        boolean pauses,
        @Nullable Instant endsAt) {
    /** Connecting to a sandbox that was made through another API neither ends it nor publishes it. */
    static final Terms FOREIGN = new Terms(null, false, false, false, null);
}
