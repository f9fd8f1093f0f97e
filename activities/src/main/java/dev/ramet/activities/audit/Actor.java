package dev.ramet.activities.audit;

import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Who did something. */
public record Actor(Kind kind, @Nullable String id) {
    public static final Actor OPERATOR = new Actor(Kind.OPERATOR, null);
    public static final Actor WORKFLOW = new Actor(Kind.WORKFLOW, null);

    public enum Kind {
        /** The id is the key's. */
        API_KEY,
        /** The id is the token's subject. */
        OIDC,
        /** The id is the sandbox's, whose token or guest called. */
        SANDBOX_TOKEN,
        OPERATOR,
        /** A client of Temporal. */
        WORKFLOW,
        /** A refused credential has an id only if it was once good, so that a stranger cannot choose one. */
        UNAUTHENTICATED;

        public String wireName() {
            return name().toLowerCase(Locale.ROOT);
        }
    }
}
