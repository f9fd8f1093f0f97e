package dev.ramet.api.access;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.catalog.Catalog;
import dev.ramet.activities.catalog.Sandbox;
import dev.ramet.activities.identity.SigningKey;
import dev.ramet.workflows.ProblemCode;
import org.springframework.stereotype.Component;

/** Tells who holds a credential, and which sandboxes they may name. */
@Component
public final class Access {
    private final Catalog catalog;

    Access(Catalog catalog) {
        this.catalog = catalog;
    }

    public Caller authenticate(String credential) {
        return SigningKey.claimOf(credential)
                .map(claim -> catalog.tenants()
                        .findSigningKey(claim.keyId())
                        .filter(key -> key.signed(credential, claim.sandboxId()))
                        .map(key -> new Caller(key.tenantId(), claim.sandboxId())))
                .orElseGet(
                        () -> catalog.tenants().ownerOfApiKey(credential).map(tenantId -> new Caller(tenantId, null)))
                .orElseThrow(() -> new ProblemException(
                        ProblemCode.UNAUTHORIZED, "The API key or sandbox token is not valid on this server."));
    }

    /** A token learns nothing of other sandboxes, not even whether they exist. */
    public Sandbox resolve(Caller caller, String idOrName) {
        if (caller.sandboxId() == null) {
            return catalog.sandboxes().resolve(caller.tenantId(), idOrName);
        }
        Sandbox own = catalog.sandboxes().resolve(caller.tenantId(), caller.sandboxId());
        if (!idOrName.equals(own.sandboxId()) && !idOrName.equals(own.spec().name())) {
            throw new OutOfScopeException();
        }
        return own;
    }
}
