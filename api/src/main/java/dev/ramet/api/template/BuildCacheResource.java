package dev.ramet.api.template;

import dev.ramet.activities.catalog.Catalog;
import dev.ramet.activities.credentials.Replies;
import dev.ramet.api.rest.IdempotencyKeys;
import dev.ramet.api.rest.Queries;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.responses.ApiResponse;
import jakarta.ws.rs.DELETE;
import jakarta.ws.rs.HeaderParam;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.container.ContainerRequestContext;
import jakarta.ws.rs.core.Context;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

@Component
@Path("/v1/template-cache")
public final class BuildCacheResource {
    private final Catalog catalog;
    private final Replies replies;

    BuildCacheResource(Catalog catalog, Replies replies) {
        this.catalog = catalog;
        this.replies = replies;
    }

    @DELETE
    @Operation(summary = "Delete the snapshots that builds keep of their steps")
    @ApiResponse(responseCode = "204", description = "The cache is empty")
    public void clearBuildCache(
            @Context ContainerRequestContext request, @HeaderParam(IdempotencyKeys.HEADER) @Nullable String key) {
        String tenantId = Queries.tenantOf(request);
        replies.once(
                new Replies.Key(tenantId, false, key),
                List.of("clear_build_cache"),
                () -> catalog.stepCache().clear(tenantId));
    }
}
