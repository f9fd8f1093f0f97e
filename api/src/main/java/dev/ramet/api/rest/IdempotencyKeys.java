package dev.ramet.api.rest;

import dev.ramet.activities.admission.Limits;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** The header that makes a mutation safe to retry. */
public final class IdempotencyKeys {
    public static final String HEADER = "Idempotency-Key";

    private IdempotencyKeys() {}

    public static String orNew(@Nullable String given) {
        return given == null ? UUID.randomUUID().toString() : Limits.idempotencyKey(HEADER, given);
    }
}
