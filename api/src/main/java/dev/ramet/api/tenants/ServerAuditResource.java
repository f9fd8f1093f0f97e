package dev.ramet.api.tenants;

import dev.ramet.activities.audit.Audit;
import dev.ramet.activities.catalog.Catalog;
import dev.ramet.activities.catalog.Tenants;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.responses.ApiResponse;
import jakarta.ws.rs.DefaultValue;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.Produces;
import jakarta.ws.rs.QueryParam;
import jakarta.ws.rs.core.MediaType;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

@Component
@Path("/v1/admin/audit")
@Produces(MediaType.APPLICATION_JSON)
public final class ServerAuditResource {
    private final Audit audit;
    private final Tenants tenants;

    ServerAuditResource(Audit audit, Catalog catalog) {
        this.audit = audit;
        this.tenants = catalog.tenants();
    }

    @GET
    @Operation(summary = "Read the whole server's audit log, oldest first")
    @ApiResponse(responseCode = "200", description = "One page", useReturnTypeSchema = true)
    public AuditPage listServerAuditEvents(
            @QueryParam("tenant_id") @Nullable String tenantId,
            @QueryParam("since") @Nullable String since,
            @QueryParam("limit") @DefaultValue("100") int limit,
            @QueryParam("cursor") @Nullable String cursor) {
        return AuditPage.read(
                audit, tenantId == null ? null : tenants.get(tenantId).tenantId(), since, limit, cursor);
    }
}
