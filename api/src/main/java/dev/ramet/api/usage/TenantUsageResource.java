package dev.ramet.api.usage;

import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.responses.ApiResponse;
import jakarta.ws.rs.DefaultValue;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.PathParam;
import jakarta.ws.rs.Produces;
import jakarta.ws.rs.QueryParam;
import jakarta.ws.rs.core.MediaType;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

@Component
@Path("/v1/admin/tenants/{tenant_id}/usage")
@Produces(MediaType.APPLICATION_JSON)
public final class TenantUsageResource {
    private final UsagePages pages;

    TenantUsageResource(UsagePages pages) {
        this.pages = pages;
    }

    @GET
    @Operation(summary = "Read any tenant's usage")
    @ApiResponse(responseCode = "200", description = "The total, and a page of groups", useReturnTypeSchema = true)
    public UsageDocument readTenantUsage(
            @PathParam("tenant_id") String tenantId,
            @QueryParam("from") @Nullable String from,
            @QueryParam("to") @Nullable String to,
            @QueryParam("sandbox_id") @Nullable String sandboxId,
            @QueryParam("label") List<String> labels,
            @QueryParam("group_by") @Nullable String groupBy,
            @QueryParam("limit") @DefaultValue("100") int limit,
            @QueryParam("cursor") @Nullable String cursor) {
        return pages.read(tenantId, new UsagePages.Request(from, to, sandboxId, labels, groupBy, limit, cursor));
    }
}
