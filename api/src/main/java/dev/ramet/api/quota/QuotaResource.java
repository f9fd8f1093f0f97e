package dev.ramet.api.quota;

import static dev.ramet.api.http.Authentication.callerOf;

import dev.ramet.activities.catalog.Catalog;
import dev.ramet.activities.catalog.Quotas;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.responses.ApiResponse;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.Produces;
import jakarta.ws.rs.container.ContainerRequestContext;
import jakarta.ws.rs.core.Context;
import jakarta.ws.rs.core.MediaType;
import org.springframework.stereotype.Component;

@Component
@Path("/v1/quota")
@Produces(MediaType.APPLICATION_JSON)
public final class QuotaResource {
    private final Quotas quotas;

    QuotaResource(Catalog catalog) {
        this.quotas = catalog.quotas();
    }

    @GET
    @Operation(summary = "Read the tenant's limits, and what it holds now")
    @ApiResponse(responseCode = "200", description = "A null limit is none", useReturnTypeSchema = true)
    public QuotaDocument readQuota(@Context ContainerRequestContext request) {
        return QuotaDocument.of(quotas, callerOf(request).tenantId());
    }
}
