package dev.ramet.api.http;

import dev.ramet.activities.audit.Actor;
import dev.ramet.activities.audit.AuditEvent;
import dev.ramet.activities.catalog.Catalog;
import dev.ramet.activities.catalog.Tenants;
import dev.ramet.api.access.Access;
import dev.ramet.api.access.Caller;
import dev.ramet.api.access.Identity;
import dev.ramet.api.access.Operator;
import dev.ramet.api.access.OutOfScopeException;
import dev.ramet.api.access.RateLimits;
import dev.ramet.api.access.Scope;
import jakarta.annotation.Priority;
import jakarta.annotation.security.PermitAll;
import jakarta.ws.rs.Priorities;
import jakarta.ws.rs.container.ContainerRequestContext;
import jakarta.ws.rs.container.ContainerRequestFilter;
import jakarta.ws.rs.core.HttpHeaders;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** Decides who may call each resource that is not marked {@link PermitAll}. A route that is not named here is closed to sandbox tokens. */
@Priority(Priorities.AUTHENTICATION)
@Component
public final class Authentication implements ContainerRequestFilter {
    public static final String OPERATOR_ROUTES = "/v1/admin/";
    static final String TENANT_PARAMETER = "tenant_id";

    private static final String SCHEME = "Bearer ";
    private static final String SUBPROTOCOL_PREFIX = "bearer.";
    private static final String RECHECK = Authentication.class.getName() + ".recheck";
    private static final Map<String, Scope> TOKEN_ROUTES = Map.of(
            "GET /v1/sandboxes/{id}", Scope.INFO,
            "POST /v1/sandboxes/{id}/exec", Scope.EXEC,
            "POST /v1/sandboxes/{id}/forks", Scope.FORK,
            "GET /v1/operations/{operation_id}", Scope.FORK);

    /** Every route under these. */
    private static final Map<String, Scope> TOKEN_TREES = Map.of(
            "/v1/sandboxes/{id}/processes", Scope.EXEC,
            "/v1/sandboxes/{id}/files", Scope.FILES,
            "/v1/sandboxes/{id}/watches", Scope.FILES);

    private final Access access;
    private final Operator operator;
    private final RateLimits rateLimits;
    private final Tenants tenants;
    private final Auditing auditing;

    Authentication(Access access, Operator operator, RateLimits rateLimits, Catalog catalog, Auditing auditing) {
        this.access = access;
        this.operator = operator;
        this.rateLimits = rateLimits;
        this.tenants = catalog.tenants();
        this.auditing = auditing;
    }

    /** Not for the operator's routes, which have no tenant of their own. */
    public static Caller callerOf(ContainerRequestContext request) {
        return (Caller) Objects.requireNonNull(request.getProperty(Caller.class.getName()));
    }

    /** For a connection that outlasts its request. It throws once the credential has expired or been revoked. */
    public static Runnable recheckOf(ContainerRequestContext request) {
        return (Runnable) Objects.requireNonNull(request.getProperty(RECHECK));
    }

    @Override
    public void filter(ContainerRequestContext request) {
        if (Routes.methodOf(request).getDeclaringClass().isAnnotationPresent(PermitAll.class)) {
            return;
        }
        boolean operatorsRoute = Routes.templateOf(request).startsWith(OPERATOR_ROUTES);
        if (operatorsRoute && isOperator(credentialOf(request))) {
            admitOperator(request);
            return;
        }
        Caller caller = admitTenant(request);
        if (operatorsRoute) {
            throw operator.refusalOfOthers();
        }
        caller.requireScopeOrApiKey(scopeFor(request));
    }

    /** Checks the credential, spends from the rate limit and begins the audit. The scope is still to be checked. */
    public Caller admitTenant(ContainerRequestContext request) {
        String credential = credentialOf(request);
        if (isOperator(credential)) {
            auditing.begin(request, null, Actor.OPERATOR);
            throw new OutOfScopeException("The operator's key opens only /v1/admin. Use a tenant's API key.");
        }
        AuditEvent.Origin origin = Auditing.originOf(request);
        Identity identity = access.identify(credential, origin);
        Caller caller = identity.caller();
        rateLimits.spend(caller);
        auditing.begin(request, caller.tenantId(), identity.actor());
        request.setProperty(Caller.class.getName(), caller);
        request.setProperty(RECHECK, (Runnable) () -> access.identify(credential, origin));
        return caller;
    }

    private boolean isOperator(@Nullable String credential) {
        return credential != null && operator.holds(credential);
    }

    private static @Nullable Scope scopeFor(ContainerRequestContext request) {
        String template = Routes.templateOf(request);
        return TOKEN_TREES.entrySet().stream()
                .filter(tree -> (template + "/").startsWith(tree.getKey() + "/"))
                .map(Map.Entry::getValue)
                .findFirst()
                .orElse(TOKEN_ROUTES.get(Routes.verbOf(request) + " " + template));
    }

    private void admitOperator(ContainerRequestContext request) {
        String tenantId = request.getUriInfo().getPathParameters().getFirst(TENANT_PARAMETER);
        auditing.begin(request, tenantId != null && tenants.exists(tenantId) ? tenantId : null, Actor.OPERATOR);
        if (tenantId != null) {
            var _ = tenants.get(tenantId);
        }
    }

    private static @Nullable String credentialOf(ContainerRequestContext request) {
        String header = request.getHeaderString(HttpHeaders.AUTHORIZATION);
        if (header != null && header.regionMatches(true, 0, SCHEME, 0, SCHEME.length())) {
            return header.substring(SCHEME.length()).strip();
        }
        // The only header of a WebSocket that a page can set. In the URL a credential would reach logs.
        String offered = Objects.requireNonNullElse(request.getHeaderString("Sec-WebSocket-Protocol"), "");
        return Stream.of(offered.split(",", -1))
                .map(String::strip)
                .filter(name -> name.startsWith(SUBPROTOCOL_PREFIX))
                .map(name -> name.substring(SUBPROTOCOL_PREFIX.length()))
                .findFirst()
                .orElse(null);
    }
}
