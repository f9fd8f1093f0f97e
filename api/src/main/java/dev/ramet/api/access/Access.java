package dev.ramet.api.access;

import static java.util.Objects.requireNonNull;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.audit.Actor;
import dev.ramet.activities.audit.Audit;
import dev.ramet.activities.audit.AuditEvent;
import dev.ramet.activities.catalog.Catalog;
import dev.ramet.activities.catalog.Sandbox;
import dev.ramet.activities.catalog.Tenants;
import dev.ramet.activities.credentials.ApiKeys;
import dev.ramet.activities.identity.RelayTokens;
import dev.ramet.workflows.ProblemCode;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** Tells who holds a credential, and which sandboxes they may name. */
@Component
public final class Access {
    private static final Pattern OWN_CREDENTIAL = Pattern.compile("(ramet|rst[12]|rrt1)_");

    private final Catalog catalog;
    private final ApiKeys apiKeys;
    private final SandboxTokens sandboxTokens;
    private final RelayTokens relayTokens;
    private final Optional<OidcTokens> oidcTokens;
    private final Operator operator;
    private final Audit audit;

    Access(
            Catalog catalog,
            ApiKeys apiKeys,
            SandboxTokens sandboxTokens,
            RelayTokens relayTokens,
            Optional<OidcTokens> oidcTokens,
            Operator operator,
            Audit audit) {
        this.catalog = catalog;
        this.apiKeys = apiKeys;
        this.sandboxTokens = sandboxTokens;
        this.relayTokens = relayTokens;
        this.oidcTokens = oidcTokens;
        this.operator = operator;
        this.audit = audit;
    }

    /** For a credential that did not come through REST. */
    public Caller authenticate(String credential) {
        return identify(credential, new AuditEvent.Origin("authenticate", null, null))
                .caller();
    }

    /** Whether this looks like one of this server's credentials, good or not. It reads nothing. */
    public boolean isOurs(String credential) {
        return OWN_CREDENTIAL.matcher(credential).lookingAt()
                || operator.holds(credential)
                || oidcTokens.filter(oidc -> oidc.isAddressedToUs(credential)).isPresent();
    }

    /** A refusal is audited. An outage of the OIDC provider is {@code unavailable}, and no refusal. */
    public Identity identify(@Nullable String credential, AuditEvent.Origin origin) {
        try {
            return holderOf(credential);
        } catch (Refusal refusal) {
            Actor actor = new Actor(Actor.Kind.UNAUTHENTICATED, refusal.holderId);
            audit.record(new AuditEvent(
                    refusal.tenantId, actor, origin, null, List.of(), ProblemCode.UNAUTHORIZED.wireName()));
            throw new ProblemException(ProblemCode.UNAUTHORIZED, requireNonNull(refusal.getMessage()));
        }
    }

    /** A token learns nothing of other sandboxes, not even whether they exist. */
    public Sandbox resolve(Caller caller, String idOrName) {
        String ownId = caller.sandboxId();
        if (ownId == null) {
            return catalog.sandboxes().resolve(caller.tenantId(), idOrName);
        }
        Sandbox own = catalog.sandboxes().resolve(caller.tenantId(), ownId);
        if (!idOrName.equals(own.sandboxId()) && !idOrName.equals(own.spec().name())) {
            throw new OutOfScopeException();
        }
        return own;
    }

    /** The {@code token} field of each sandbox, by its id, as this caller may see it. */
    public Function<String, String> tokensShownTo(Caller caller) {
        return sandboxTokens.shownTo(caller);
    }

    private Identity holderOf(@Nullable String credential) {
        if (credential == null) {
            throw new Refusal("The API key is missing. Send the header 'Authorization: Bearer <API key>'.");
        }
        if (credential.startsWith("rst")) {
            return ofSandbox(sandboxTokens.verify(credential));
        }
        if (credential.startsWith("rrt")) {
            RelayTokens.Holder guest =
                    relayTokens.verify(credential).filter(this::hasApiAccess).orElseThrow(Refusal::unknown);
            return ofSandbox(new Caller(guest.tenantId(), new Grant(guest.sandboxId(), Scope.STANDARD, null, null)));
        }
        if (credential.contains(".") && oidcTokens.isPresent()) {
            return oidcTokens.get().verify(credential);
        }
        return catalog.tenants()
                .ownerOfApiKey(credential)
                .map(tenantId -> new Identity(
                        new Caller(tenantId, null), new Actor(Actor.Kind.API_KEY, Tenants.idOfApiKey(credential))))
                .orElseThrow(() -> apiKeys.find(credential)
                        .map(key -> new Refusal("The API key has been revoked.", key.tenantId(), key.keyId()))
                        .orElseGet(Refusal::unknown));
    }

    /** A relay's token never expires, so this is what revokes it. */
    private boolean hasApiAccess(RelayTokens.Holder guest) {
        return catalog.sandboxes()
                .resolve(guest.tenantId(), guest.sandboxId())
                .spec()
                .network()
                .apiAccess();
    }

    private static Identity ofSandbox(Caller caller) {
        return new Identity(caller, new Actor(Actor.Kind.SANDBOX_TOKEN, caller.sandboxId()));
    }
}
