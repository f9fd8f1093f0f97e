package dev.ramet.activities.admission;

import static java.util.Objects.requireNonNullElse;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.catalog.Operation;
import dev.ramet.activities.catalog.Tenants;
import dev.ramet.activities.catalog.Ticket;
import dev.ramet.activities.identity.Ids;
import java.util.Collections;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Checks what every request has: a tenant, a key, and no field that is unknown. */
public final class Requests {
    private static final int MAX_REFERENCE_BYTES = 255;

    private final Tenants tenants;

    public Requests(Tenants tenants) {
        this.tenants = tenants;
    }

    public static void refuseUnknown(Map<String, Object> fields) {
        if (!fields.isEmpty()) {
            throw ProblemException.invalid(
                    ProblemException.abridge(Collections.min(fields.keySet()), MAX_REFERENCE_BYTES), "unknown field");
        }
    }

    /** Returns the tenant's id. */
    public String tenantOf(@Nullable String given, Map<String, Object> unknownFields) {
        refuseUnknown(unknownFields);
        String tenantId = reference("tenant_id", requireNonNullElse(given, Tenants.DEFAULT));
        if (!tenants.exists(tenantId)) {
            throw ProblemException.invalid("tenant_id", "there is no tenant " + ProblemException.quote(tenantId));
        }
        return tenantId;
    }

    /** An id or a name. */
    static String reference(String field, @Nullable String given) {
        return Limits.requiredText(field, given, MAX_REFERENCE_BYTES);
    }

    static String key(@Nullable String given, String defaultKey) {
        return given == null ? defaultKey : Limits.idempotencyKey("idempotency_key", given);
    }

    /** A sandbox's keys are its own: it can neither replay its tenant's requests nor use up their keys. */
    static Ticket ticket(
            String tenantId, Operation.Kind kind, String key, String requestDigest, @Nullable String requesterId) {
        return new Ticket(
                tenantId, kind, Ids.digest(requireNonNullElse(requesterId, ""), key), requestDigest, requesterId, null);
    }
}
