package dev.ramet.api.access;

import org.jspecify.annotations.Nullable;

/**
 * Who is asking.
 *
 * @param grant null for an API key or an OIDC token, which allow everything in the tenant
 */
public record Caller(String tenantId, @Nullable Grant grant) {
    /** The one sandbox that a sandbox token is good for. */
    public @Nullable String sandboxId() {
        return grant == null ? null : grant.sandboxId();
    }

    public void requireApiKey() {
        if (grant != null) {
            throw new OutOfScopeException();
        }
    }

    /** Null stands for what no scope allows. */
    public void requireScopeOrApiKey(@Nullable Scope scope) {
        if (scope == null) {
            requireApiKey();
        } else {
            require(scope);
        }
    }

    public void require(Scope scope) {
        if (grant != null && !grant.scopes().contains(scope)) {
            throw new OutOfScopeException("This needs the scope %s, and the sandbox token has only %s."
                    .formatted(scope.wireName(), String.join(", ", Scope.wireNames(grant.scopes()))));
        }
    }
}
