package dev.ramet.api.rest;

import static dev.ramet.api.http.Authentication.callerOf;

import dev.ramet.api.sandboxes.Lifecycle;
import dev.ramet.api.sandboxes.NetworkFields;
import dev.ramet.api.sandboxes.NetworkFields.EgressRequest;
import dev.ramet.api.sandboxes.NetworkFields.SecretRequest;
import dev.ramet.api.sandboxes.SnapshotInventory;
import dev.ramet.api.sandboxes.Snapshotting;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.media.Content;
import io.swagger.v3.oas.annotations.media.Schema;
import io.swagger.v3.oas.annotations.responses.ApiResponse;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.ws.rs.DELETE;
import jakarta.ws.rs.DefaultValue;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.HeaderParam;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.PathParam;
import jakarta.ws.rs.Produces;
import jakarta.ws.rs.QueryParam;
import jakarta.ws.rs.container.ContainerRequestContext;
import jakarta.ws.rs.core.Context;
import jakarta.ws.rs.core.MediaType;
import jakarta.ws.rs.core.Response;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

@Component
@Path("/v1/snapshots")
@Produces(MediaType.APPLICATION_JSON)
public final class SnapshotsResource {
    private final Snapshotting snapshotting;
    private final SnapshotInventory inventory;

    public record RestoreRequest(
            @Nullable Integer count,
            @Nullable String name,
            @Nullable Map<String, String> env,
            @Nullable Map<String, String> labels,
            @Nullable Double capacityTimeout,
            @Nullable Double idleTimeout,
            @Nullable Double maxLifetime,
            @Nullable Boolean autoResume,
            @Nullable Boolean diskOnly,
            @Nullable EgressRequest egress,
            @Nullable Map<String, SecretRequest> secrets,
            @Nullable Boolean apiAccess)
            implements NetworkFields {}

    record SnapshotPage(
            List<SnapshotDocument> snapshots, @Nullable String nextCursor) {}

    SnapshotsResource(Snapshotting snapshotting, SnapshotInventory inventory) {
        this.snapshotting = snapshotting;
        this.inventory = inventory;
    }

    @POST
    @Path("{id}/restores")
    @Operation(summary = "Start sandboxes from a snapshot, all or nothing")
    @ApiResponse(
            responseCode = "201",
            description = "All running",
            content = @Content(schema = @Schema(implementation = Answers.Forks.class)))
    @ApiResponse(
            responseCode = "202",
            description = "Still under way",
            content = @Content(schema = @Schema(implementation = OperationDocument.class)))
    public Response restoreSnapshot(
            @Context ContainerRequestContext request,
            @Context HttpServletRequest servlet,
            @PathParam("id") String id,
            @HeaderParam(IdempotencyKeys.HEADER) @Nullable String key,
            @QueryParam("wait") @DefaultValue("60") double wait,
            RestoreRequest body) {
        var options = new Lifecycle.Options(
                body.name(),
                body.env(),
                body.labels(),
                body.capacityTimeout(),
                body.idleTimeout(),
                body.maxLifetime(),
                body.autoResume(),
                body);
        return Answers.newSandboxes(
                snapshotting.restore(
                        callerOf(request),
                        IdempotencyKeys.orNew(key),
                        id,
                        body.count(),
                        body.diskOnly(),
                        options,
                        wait),
                servlet);
    }

    @DELETE
    @Path("{id}")
    @Operation(summary = "Delete a snapshot")
    @ApiResponse(responseCode = "204", description = "Deleted")
    @ApiResponse(
            responseCode = "202",
            description = "Still under way",
            content = @Content(schema = @Schema(implementation = OperationDocument.class)))
    public Response deleteSnapshot(
            @Context ContainerRequestContext request,
            @Context HttpServletRequest servlet,
            @PathParam("id") String id,
            @HeaderParam(IdempotencyKeys.HEADER) @Nullable String key,
            @QueryParam("wait") @DefaultValue("60") double wait) {
        return Answers.nothing(snapshotting.delete(callerOf(request), IdempotencyKeys.orNew(key), id, wait), servlet);
    }

    @GET
    @Path("{id}")
    @Operation(summary = "Read a snapshot")
    @ApiResponse(responseCode = "200", description = "The snapshot", useReturnTypeSchema = true)
    public SnapshotDocument getSnapshot(@Context ContainerRequestContext request, @PathParam("id") String id) {
        return SnapshotDocument.of(inventory.get(callerOf(request), id));
    }

    @GET
    @Operation(summary = "List snapshots, oldest first")
    @ApiResponse(responseCode = "200", description = "One page", useReturnTypeSchema = true)
    public SnapshotPage listSnapshots(
            @Context ContainerRequestContext request,
            @QueryParam("sandbox_id") @Nullable String sandboxId,
            @QueryParam("name") @Nullable String name,
            @QueryParam("limit") @DefaultValue("100") int limit,
            @QueryParam("cursor") @Nullable String cursor) {
        SnapshotInventory.Page page = inventory.list(callerOf(request), sandboxId, name, limit, cursor);
        return new SnapshotPage(
                page.snapshots().stream().map(SnapshotDocument::of).toList(), page.nextCursor());
    }
}
