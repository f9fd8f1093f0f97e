package dev.ramet.api.tenants;

import static dev.ramet.api.http.Authentication.callerOf;
import static java.util.Objects.requireNonNullElse;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.admission.Limits;
import dev.ramet.activities.catalog.Sandbox;
import dev.ramet.activities.credentials.Replies;
import dev.ramet.api.access.Access;
import dev.ramet.api.access.Caller;
import dev.ramet.api.access.SandboxTokens;
import dev.ramet.api.access.Scope;
import dev.ramet.api.rest.IdempotencyKeys;
import dev.ramet.workflows.ProblemCode;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.media.Content;
import io.swagger.v3.oas.annotations.media.Schema;
import io.swagger.v3.oas.annotations.responses.ApiResponse;
import jakarta.ws.rs.HeaderParam;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.PathParam;
import jakarta.ws.rs.Produces;
import jakarta.ws.rs.container.ContainerRequestContext;
import jakarta.ws.rs.core.Context;
import jakarta.ws.rs.core.MediaType;
import jakarta.ws.rs.core.Response;
import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

@Component
@Path("/v1/sandboxes/{id}/tokens")
@Produces(MediaType.APPLICATION_JSON)
public final class TokensResource {
    private static final double DEFAULT_LIFETIME_SECONDS = 3600;
    private static final Duration MAX_LIFETIME = Duration.ofDays(365);

    private final Access access;
    private final SandboxTokens tokens;
    private final Replies replies;

    public record TokenRequest(
            @Schema(description = "Some of info, exec, files, fork and preview") @Nullable
            List<String> scopes,

            @Nullable Double expiresIn) {}

    @Schema(name = "Token")
    record TokenDocument(
            String token,
            List<String> scopes,
            @Schema(format = "date-time") String expiresAt) {}

    TokensResource(Access access, SandboxTokens tokens, Replies replies) {
        this.access = access;
        this.tokens = tokens;
        this.replies = replies;
    }

    @POST
    @Operation(summary = "Issue a token for one sandbox, with scopes and an expiry")
    @ApiResponse(
            responseCode = "201",
            description = "The token",
            content = @Content(schema = @Schema(implementation = TokenDocument.class)))
    public Response issueToken(
            @Context ContainerRequestContext request,
            @PathParam("id") String id,
            @HeaderParam(IdempotencyKeys.HEADER) @Nullable String key,
            TokenRequest body) {
        Caller caller = callerOf(request);
        Set<Scope> scopes = checkedScopes(body.scopes());
        Duration lifetime = Limits.seconds(
                "expires_in", requireNonNullElse(body.expiresIn(), DEFAULT_LIFETIME_SECONDS), MAX_LIFETIME);
        if (lifetime.isZero()) {
            throw ProblemException.invalid("expires_in", "must be more than 0 seconds");
        }
        TokenDocument issued = replies.once(
                new Replies.Key(caller.tenantId(), false, key),
                List.of("issue_token", id, Scope.wireNames(scopes), lifetime.toMillis()),
                TokenDocument.class,
                () -> issue(access.resolve(caller, id), scopes, lifetime));
        return Response.status(Response.Status.CREATED).entity(issued).build();
    }

    private TokenDocument issue(Sandbox sandbox, Set<Scope> scopes, Duration lifetime) {
        if (sandbox.state() == Sandbox.State.DESTROYED) {
            throw new ProblemException(
                    ProblemCode.SANDBOX_NOT_FOUND, "Sandbox %s was destroyed.".formatted(sandbox.sandboxId()));
        }
        SandboxTokens.Issued issued = tokens.issue(sandbox.tenantId(), sandbox.sandboxId(), scopes, lifetime);
        return new TokenDocument(
                issued.token(), Scope.wireNames(scopes), issued.expiresAt().toString());
    }

    private static Set<Scope> checkedScopes(@Nullable List<String> names) {
        String known = String.join(", ", Scope.wireNames(EnumSet.allOf(Scope.class)));
        if (names == null) {
            return Scope.STANDARD;
        }
        if (names.isEmpty()) {
            throw ProblemException.invalid("scopes", "must have at least one of " + known);
        }
        return names.stream()
                .map(name -> Scope.fromWireName(name)
                        .orElseThrow(() -> ProblemException.invalid(
                                "scopes", "must be among %s, not %s".formatted(known, ProblemException.quote(name)))))
                .collect(Collectors.toUnmodifiableSet());
    }
}
