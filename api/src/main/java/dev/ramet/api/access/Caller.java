package dev.ramet.api.access;

import org.jspecify.annotations.Nullable;

/**
 * Who is asking.
 *
 * @param sandboxId the one sandbox that a sandbox token is good for; null for an API key
 */
public record Caller(String tenantId, @Nullable String sandboxId) {
    public void requireApiKey() {
        if (sandboxId != null) {
            throw new OutOfScopeException();
        }
    }
}
