package dev.ramet.api.e2b;

import com.fasterxml.jackson.databind.JsonNode;
import org.jspecify.annotations.Nullable;

/** A failure that has no problem code of Ramet's, with the status and the Connect code that E2B's clients expect. */
final class Refusal extends RuntimeException {
    final int status;
    final String rpcCode;

    Refusal(int status, String rpcCode, String message) {
        super(message, null, false, false);
        this.status = status;
        this.rpcCode = rpcCode;
    }

    static Refusal unsupported(String what) {
        return new Refusal(
                501, "unimplemented", "Ramet does not support %s. Its docs/e2b.md lists what works.".formatted(what));
    }

    /** For an option that must not go unheeded. */
    static void unsupportedIf(boolean asked, String what) {
        if (asked) {
            throw unsupported(what);
        }
    }

    static boolean isGiven(@Nullable JsonNode option) {
        return option != null && !option.isNull() && !(option.isContainerNode() && option.isEmpty());
    }
}
