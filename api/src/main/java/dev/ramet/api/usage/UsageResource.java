package dev.ramet.api.usage;

import static dev.ramet.api.http.Authentication.callerOf;

import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.responses.ApiResponse;
import jakarta.ws.rs.DefaultValue;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.Produces;
import jakarta.ws.rs.QueryParam;
import jakarta.ws.rs.container.ContainerRequestContext;
import jakarta.ws.rs.core.Context;
import jakarta.ws.rs.core.MediaType;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

@Component
@Path("/v1/usage")
@Produces(MediaType.APPLICATION_JSON)
public final class UsageResource {
    private final UsagePages pages;

    UsageResource(UsagePages pages) {
        this.pages = pages;
    }

    @GET
    @Operation(summary = "Read the compute and storage that were used")
    @ApiResponse(responseCode = "200", description = "The total, and a page of groups", useReturnTypeSchema = true)
    public UsageDocument readUsage(
            @Context ContainerRequestContext request,
            @QueryParam("from") @Nullable String from,
            @QueryParam("to") @Nullable String to,
            @QueryParam("sandbox_id") @Nullable String sandboxId,
            @QueryParam("label") List<String> labels,
            @QueryParam("group_by") @Nullable String groupBy,
            @QueryParam("limit") @DefaultValue("100") int limit,
            @QueryParam("cursor") @Nullable String cursor) {
        return pages.read(
                callerOf(request).tenantId(),
                new UsagePages.Request(from, to, sandboxId, labels, groupBy, limit, cursor));
    }
}
