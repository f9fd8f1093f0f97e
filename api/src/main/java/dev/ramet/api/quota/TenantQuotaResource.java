package dev.ramet.api.quota;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.catalog.Catalog;
import dev.ramet.activities.catalog.Quotas;
import dev.ramet.activities.credentials.Replies;
import dev.ramet.api.rest.IdempotencyKeys;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.responses.ApiResponse;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.HeaderParam;
import jakarta.ws.rs.PUT;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.PathParam;
import jakarta.ws.rs.Produces;
import jakarta.ws.rs.core.MediaType;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

@Component
@Path("/v1/admin/tenants/{tenant_id}/quota")
@Produces(MediaType.APPLICATION_JSON)
public final class TenantQuotaResource {
    private final Quotas quotas;
    private final Replies replies;

    TenantQuotaResource(Catalog catalog, Replies replies) {
        this.quotas = catalog.quotas();
        this.replies = replies;
    }

    @GET
    @Operation(summary = "Read any tenant's limits, and what it holds now")
    @ApiResponse(responseCode = "200", description = "A null limit is none", useReturnTypeSchema = true)
    public QuotaDocument readTenantQuota(@PathParam("tenant_id") String tenantId) {
        return QuotaDocument.of(quotas, tenantId);
    }

    @PUT
    @Operation(summary = "Replace all of a tenant's limits")
    @ApiResponse(responseCode = "200", description = "A limit that was left out is none", useReturnTypeSchema = true)
    public QuotaDocument setQuota(
            @PathParam("tenant_id") String tenantId,
            @HeaderParam(IdempotencyKeys.HEADER) @Nullable String key,
            QuotaDocument.QuotaLimits body) {
        var limits = new Quotas.Limits(
                checked("sandboxes", body.sandboxes()),
                checked("vcpus", body.vcpus()),
                checked("memory_mib", body.memoryMib()),
                checked("stored_bytes", body.storedBytes()));
        return replies.once(
                new Replies.Key(tenantId, true, key), List.of("set_quota", body), QuotaDocument.class, () -> {
                    quotas.set(tenantId, limits);
                    return QuotaDocument.of(quotas, tenantId);
                });
    }

    private static @Nullable Long checked(String field, @Nullable Long limit) {
        if (limit != null && limit < 0) {
            throw ProblemException.invalid(field, "must be 0 or more, or null for no limit, not " + limit);
        }
        return limit;
    }
}
