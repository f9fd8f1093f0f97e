package dev.ramet.api.rest;

import static dev.ramet.api.http.Authentication.callerOf;

import dev.ramet.api.sandboxes.Snapshotting;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.media.Content;
import io.swagger.v3.oas.annotations.media.Schema;
import io.swagger.v3.oas.annotations.responses.ApiResponse;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.ws.rs.DefaultValue;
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
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

@Component
@Path("/v1/sandboxes")
@Produces(MediaType.APPLICATION_JSON)
public final class SandboxStateResource {
    private final Snapshotting snapshotting;

    public record SnapshotRequest(@Nullable String name) {}

    public record PauseRequest() {}

    public record ResumeRequest(
            @Nullable Double capacityTimeout, @Nullable Boolean diskOnly) {}

    public record RollbackRequest(
            @Nullable String snapshotId,
            @Nullable Double capacityTimeout,
            @Nullable Boolean diskOnly) {}

    SandboxStateResource(Snapshotting snapshotting) {
        this.snapshotting = snapshotting;
    }

    @POST
    @Path("{id}/snapshots")
    @Operation(summary = "Store a running or paused sandbox")
    @ApiResponse(
            responseCode = "201",
            description = "Durable",
            content = @Content(schema = @Schema(implementation = SnapshotDocument.class)))
    @ApiResponse(
            responseCode = "202",
            description = "Still under way",
            content = @Content(schema = @Schema(implementation = OperationDocument.class)))
    public Response snapshotSandbox(
            @Context ContainerRequestContext request,
            @Context HttpServletRequest servlet,
            @PathParam("id") String id,
            @HeaderParam(IdempotencyKeys.HEADER) @Nullable String key,
            @QueryParam("wait") @DefaultValue("60") double wait,
            SnapshotRequest body) {
        return Answers.newSnapshot(
                snapshotting.snapshot(callerOf(request), IdempotencyKeys.orNew(key), id, body.name(), wait), servlet);
    }

    @POST
    @Path("{id}/pause")
    @Operation(summary = "Store a sandbox and end its VM")
    @ApiResponse(
            responseCode = "200",
            description = "Paused",
            content = @Content(schema = @Schema(implementation = SandboxDocument.class)))
    @ApiResponse(
            responseCode = "202",
            description = "Still under way",
            content = @Content(schema = @Schema(implementation = OperationDocument.class)))
    public Response pauseSandbox(
            @Context ContainerRequestContext request,
            @Context HttpServletRequest servlet,
            @PathParam("id") String id,
            @HeaderParam(IdempotencyKeys.HEADER) @Nullable String key,
            @QueryParam("wait") @DefaultValue("60") double wait,
            PauseRequest body) {
        return Answers.sandbox(
                Response.Status.OK,
                snapshotting.pause(callerOf(request), IdempotencyKeys.orNew(key), id, wait),
                servlet);
    }

    @POST
    @Path("{id}/resume")
    @Operation(summary = "Give a paused sandbox a VM again")
    @ApiResponse(
            responseCode = "200",
            description = "Running",
            content = @Content(schema = @Schema(implementation = SandboxDocument.class)))
    @ApiResponse(
            responseCode = "202",
            description = "Still under way",
            content = @Content(schema = @Schema(implementation = OperationDocument.class)))
    public Response resumeSandbox(
            @Context ContainerRequestContext request,
            @Context HttpServletRequest servlet,
            @PathParam("id") String id,
            @HeaderParam(IdempotencyKeys.HEADER) @Nullable String key,
            @QueryParam("wait") @DefaultValue("60") double wait,
            ResumeRequest body) {
        var start = new Snapshotting.Start(body.capacityTimeout(), body.diskOnly());
        return Answers.sandbox(
                Response.Status.OK,
                snapshotting.resume(callerOf(request), IdempotencyKeys.orNew(key), id, start, wait),
                servlet);
    }

    @POST
    @Path("{id}/rollback")
    @Operation(summary = "Put a running, paused or failed sandbox back to a snapshot")
    @ApiResponse(
            responseCode = "200",
            description = "Running",
            content = @Content(schema = @Schema(implementation = SandboxDocument.class)))
    @ApiResponse(
            responseCode = "202",
            description = "Still under way",
            content = @Content(schema = @Schema(implementation = OperationDocument.class)))
    public Response rollbackSandbox(
            @Context ContainerRequestContext request,
            @Context HttpServletRequest servlet,
            @PathParam("id") String id,
            @HeaderParam(IdempotencyKeys.HEADER) @Nullable String key,
            @QueryParam("wait") @DefaultValue("60") double wait,
            RollbackRequest body) {
        var start = new Snapshotting.Start(body.capacityTimeout(), body.diskOnly());
        return Answers.sandbox(
                Response.Status.OK,
                snapshotting.rollback(
                        callerOf(request), IdempotencyKeys.orNew(key), id, body.snapshotId(), start, wait),
                servlet);
    }
}
