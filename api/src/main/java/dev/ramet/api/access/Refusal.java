package dev.ramet.api.access;

import org.jspecify.annotations.Nullable;

/** A credential is no good. If it once was, the tenant and the holder are known. */
final class Refusal extends RuntimeException {
    final @Nullable String tenantId;
    final @Nullable String holderId;

    Refusal(String detail, @Nullable String tenantId, @Nullable String holderId) {
        super(detail, null, false, false);
        this.tenantId = tenantId;
        this.holderId = holderId;
    }

    Refusal(String detail) {
        this(detail, null, null);
    }

    static Refusal unknown() {
        return new Refusal("The API key or sandbox token is not valid on this server.");
    }
}
