package dev.ramet.api.tenants;

import static java.util.Objects.requireNonNullElse;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.admission.Limits;
import dev.ramet.activities.catalog.Catalog;
import dev.ramet.activities.catalog.Database;
import dev.ramet.activities.catalog.Position;
import dev.ramet.activities.catalog.Tenants;
import dev.ramet.activities.credentials.Replies;
import dev.ramet.api.rest.IdempotencyKeys;
import dev.ramet.api.sandboxes.Cursors;
import dev.ramet.workflows.ProblemCode;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.media.Content;
import io.swagger.v3.oas.annotations.media.Schema;
import io.swagger.v3.oas.annotations.responses.ApiResponse;
import jakarta.ws.rs.DefaultValue;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.HeaderParam;
import jakarta.ws.rs.PATCH;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.PathParam;
import jakarta.ws.rs.Produces;
import jakarta.ws.rs.QueryParam;
import jakarta.ws.rs.core.MediaType;
import jakarta.ws.rs.core.Response;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

@Component
@Path("/v1/admin/tenants")
@Produces(MediaType.APPLICATION_JSON)
public final class TenantsResource {
    /** It names a folder and workflows, on file systems that may ignore case. */
    private static final Pattern TENANT_ID = Pattern.compile("[a-z0-9][a-z0-9_-]{0,62}");

    private static final String HOSTS_OWN_TENANT = "system";
    private static final Pattern CURSOR = Pattern.compile("1\\.(\\d{1,18})\\.(.+)");
    private static final double MIN_RATE = 0.001;
    private static final int MAX_RATE = 1_000_000;

    private final Database database;
    private final Tenants tenants;
    private final Replies replies;

    public record CreateTenantRequest(@Nullable String tenantId) {}

    public record UpdateTenantRequest(
            @Schema(description = "0 removes the limit") @Nullable
            Double requestsPerSecond,

            @Nullable Integer burst) {}

    @Schema(name = "Tenant")
    record TenantDocument(
            String tenantId,
            @Nullable Double requestsPerSecond,
            @Nullable Integer burst,
            @Schema(format = "date-time") String createdAt) {
        static TenantDocument of(Tenants.Tenant tenant) {
            Tenants.RateLimit limit = tenant.rateLimit();
            return new TenantDocument(
                    tenant.tenantId(),
                    limit == null ? null : limit.requestsPerSecond(),
                    limit == null ? null : limit.burst(),
                    tenant.createdAt().toString());
        }
    }

    record TenantPage(
            List<TenantDocument> tenants, @Nullable String nextCursor) {}

    TenantsResource(Catalog catalog, Replies replies) {
        this.database = catalog.database();
        this.tenants = catalog.tenants();
        this.replies = replies;
    }

    @POST
    @Operation(summary = "Add a tenant")
    @ApiResponse(
            responseCode = "201",
            description = "It has no key yet",
            content = @Content(schema = @Schema(implementation = TenantDocument.class)))
    public Response createTenant(@HeaderParam(IdempotencyKeys.HEADER) @Nullable String key, CreateTenantRequest body) {
        String tenantId = body.tenantId();
        if (tenantId == null || !TENANT_ID.matcher(tenantId).matches()) {
            throw ProblemException.invalid(
                    "tenant_id",
                    "must be 1 to 63 lower-case ASCII letters, digits, '_' or '-', and start with a letter or digit");
        }
        if (tenantId.equals(HOSTS_OWN_TENANT)) {
            throw ProblemException.invalid(
                    "tenant_id", "'%s' is reserved for the built-in templates".formatted(tenantId));
        }
        TenantDocument created = replies.once(
                new Replies.Key(tenantId, true, key), List.of("create_tenant"), TenantDocument.class, () -> {
                    if (!tenants.add(tenantId)) {
                        throw new ProblemException(
                                ProblemCode.CONFLICT, "There is a tenant %s already.".formatted(tenantId));
                    }
                    return TenantDocument.of(tenants.get(tenantId));
                });
        return Response.status(Response.Status.CREATED).entity(created).build();
    }

    @GET
    @Operation(summary = "List tenants, oldest first")
    @ApiResponse(responseCode = "200", description = "One page", useReturnTypeSchema = true)
    public TenantPage listTenants(
            @QueryParam("limit") @DefaultValue("100") int limit, @QueryParam("cursor") @Nullable String cursor) {
        Matcher place = cursor == null ? null : Cursors.decode(cursor, CURSOR);
        Page<Tenants.Tenant> page = Page.of(
                tenants.list(
                        place == null ? null : new Position(Long.parseLong(place.group(1)), place.group(2)),
                        Cursors.rowsToRead(limit)),
                limit,
                tenant -> new Position(tenant.createdAt().toEpochMilli(), tenant.tenantId()));
        return new TenantPage(page.map(TenantDocument::of), page.nextCursor());
    }

    @PATCH
    @Path("{tenant_id}")
    @Operation(summary = "Set or remove a tenant's rate limit")
    @ApiResponse(responseCode = "200", description = "The tenant", useReturnTypeSchema = true)
    public TenantDocument updateTenant(
            @PathParam("tenant_id") String tenantId,
            @HeaderParam(IdempotencyKeys.HEADER) @Nullable String key,
            UpdateTenantRequest body) {
        return replies.once(
                new Replies.Key(tenantId, true, key),
                List.of("update_tenant", body),
                TenantDocument.class,
                () -> database.write(() -> {
                    tenants.setRateLimit(tenantId, changed(tenants.get(tenantId).rateLimit(), body));
                    return TenantDocument.of(tenants.get(tenantId));
                }));
    }

    private static Tenants.@Nullable RateLimit changed(
            Tenants.@Nullable RateLimit current, UpdateTenantRequest change) {
        if (change.requestsPerSecond() == null && change.burst() == null) {
            return current;
        }
        double rate = requireNonNullElse(change.requestsPerSecond(), current == null ? 0 : current.requestsPerSecond());
        if (rate == 0) {
            if (change.burst() != null) {
                throw ProblemException.invalid("burst", "needs a requests_per_second above 0");
            }
            return null;
        }
        if (rate < MIN_RATE || rate > MAX_RATE) {
            throw ProblemException.invalid(
                    "requests_per_second",
                    "must be 0 for no limit, or from %s to %d, not %s".formatted(MIN_RATE, MAX_RATE, rate));
        }
        return new Tenants.RateLimit(
                rate, Limits.between("burst", requireNonNullElse(change.burst(), (int) Math.ceil(rate)), 1, MAX_RATE));
    }
}
