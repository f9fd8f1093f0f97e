package dev.ramet.api.rest;

import static dev.ramet.api.http.Authentication.callerOf;

import dev.ramet.api.sandboxes.Lifecycle;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.responses.ApiResponse;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.ws.rs.DefaultValue;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.PathParam;
import jakarta.ws.rs.Produces;
import jakarta.ws.rs.QueryParam;
import jakarta.ws.rs.container.ContainerRequestContext;
import jakarta.ws.rs.core.Context;
import jakarta.ws.rs.core.MediaType;
import org.springframework.stereotype.Component;

@Component
@Path("/v1/operations")
@Produces(MediaType.APPLICATION_JSON)
public final class OperationsResource {
    private final Lifecycle lifecycle;

    OperationsResource(Lifecycle lifecycle) {
        this.lifecycle = lifecycle;
    }

    @GET
    @Path("{operation_id}")
    @Operation(summary = "Read or await an operation")
    @ApiResponse(responseCode = "200", description = "The operation, in any state", useReturnTypeSchema = true)
    public OperationDocument getOperation(
            @Context ContainerRequestContext request,
            @Context HttpServletRequest servlet,
            @PathParam("operation_id") String operationId,
            @QueryParam("wait") @DefaultValue("0") double wait) {
        return OperationDocument.of(lifecycle.follow(callerOf(request), operationId, wait), servlet);
    }
}
