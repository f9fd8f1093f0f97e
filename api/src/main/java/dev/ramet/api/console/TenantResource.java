package dev.ramet.api.console;

import static dev.ramet.api.http.Authentication.callerOf;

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
@Path("/v1/tenant")
@Produces(MediaType.APPLICATION_JSON)
public final class TenantResource {
    record OwnTenant(String tenantId) {}

    @GET
    @Operation(summary = "Read which tenant the credential belongs to")
    @ApiResponse(responseCode = "200", description = "The caller's tenant", useReturnTypeSchema = true)
    public OwnTenant readOwnTenant(@Context ContainerRequestContext request) {
        return new OwnTenant(callerOf(request).tenantId());
    }
}
