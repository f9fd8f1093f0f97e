package dev.ramet.api.rest;

import static dev.ramet.api.http.Authentication.callerOf;

import dev.ramet.api.sandboxes.Inventory;
import dev.ramet.api.sandboxes.Lifecycle;
import dev.ramet.api.sandboxes.NetworkFields;
import dev.ramet.api.sandboxes.NetworkFields.EgressRequest;
import dev.ramet.api.sandboxes.NetworkFields.SecretRequest;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.media.Content;
import io.swagger.v3.oas.annotations.media.Schema;
import io.swagger.v3.oas.annotations.responses.ApiResponse;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.ws.rs.DELETE;
import jakarta.ws.rs.DefaultValue;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.HeaderParam;
import jakarta.ws.rs.PATCH;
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
@Path("/v1/sandboxes")
@Produces(MediaType.APPLICATION_JSON)
public final class SandboxesResource {
    private final Lifecycle lifecycle;
    private final Inventory inventory;

    public record CreateRequest(
            @Nullable String template,
            @Nullable Integer vcpus,
            @Nullable Integer memoryMib,
            @Nullable Integer diskMib,
            @Nullable String name,
            @Nullable Map<String, String> env,
            @Nullable Map<String, String> labels,
            @Nullable Double capacityTimeout,
            @Nullable Double idleTimeout,
            @Nullable Double maxLifetime,
            @Nullable Boolean autoResume,
            @Nullable EgressRequest egress,
            @Nullable Map<String, SecretRequest> secrets,
            @Nullable Boolean apiAccess)
            implements NetworkFields {}

    public record ForkRequest(
            @Nullable Integer count,
            @Nullable String name,
            @Nullable Map<String, String> env,
            @Nullable Map<String, String> labels,
            @Nullable Double capacityTimeout,
            @Nullable Double idleTimeout,
            @Nullable Double maxLifetime,
            @Nullable Boolean autoResume,
            @Nullable EgressRequest egress,
            @Nullable Map<String, SecretRequest> secrets,
            @Nullable Boolean apiAccess)
            implements NetworkFields {}

    public record UpdateRequest(
            @Nullable Map<String, String> labels,
            @Nullable Double idleTimeout,
            @Nullable EgressRequest egress,
            @Nullable Map<String, SecretRequest> secrets,
            @Nullable Boolean apiAccess)
            implements NetworkFields {}

    record SandboxPage(
            List<SandboxDocument> sandboxes, @Nullable String nextCursor) {}

    SandboxesResource(Lifecycle lifecycle, Inventory inventory) {
        this.lifecycle = lifecycle;
        this.inventory = inventory;
    }

    @POST
    @Operation(summary = "Start a sandbox from a template")
    @ApiResponse(
            responseCode = "201",
            description = "Running",
            content = @Content(schema = @Schema(implementation = SandboxDocument.class)))
    @ApiResponse(
            responseCode = "202",
            description = "Still under way",
            content = @Content(schema = @Schema(implementation = OperationDocument.class)))
    public Response createSandbox(
            @Context ContainerRequestContext request,
            @Context HttpServletRequest servlet,
            @HeaderParam(IdempotencyKeys.HEADER) @Nullable String key,
            @QueryParam("wait") @DefaultValue("60") double wait,
            CreateRequest body) {
        var shape = new Lifecycle.Shape(body.template(), body.vcpus(), body.memoryMib(), body.diskMib());
        var options = new Lifecycle.Options(
                body.name(),
                body.env(),
                body.labels(),
                body.capacityTimeout(),
                body.idleTimeout(),
                body.maxLifetime(),
                body.autoResume(),
                body);
        return Answers.sandbox(
                Response.Status.CREATED,
                lifecycle.create(callerOf(request), IdempotencyKeys.orNew(key), shape, options, wait),
                servlet);
    }

    @POST
    @Path("{id}/forks")
    @Operation(summary = "Fork a running or paused sandbox, all or nothing")
    @ApiResponse(
            responseCode = "201",
            description = "All running",
            content = @Content(schema = @Schema(implementation = Answers.Forks.class)))
    @ApiResponse(
            responseCode = "202",
            description = "Still under way",
            content = @Content(schema = @Schema(implementation = OperationDocument.class)))
    public Response forkSandbox(
            @Context ContainerRequestContext request,
            @Context HttpServletRequest servlet,
            @PathParam("id") String id,
            @HeaderParam(IdempotencyKeys.HEADER) @Nullable String key,
            @QueryParam("wait") @DefaultValue("60") double wait,
            ForkRequest body) {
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
                lifecycle.fork(callerOf(request), IdempotencyKeys.orNew(key), id, body.count(), options, wait),
                servlet);
    }

    @PATCH
    @Path("{id}")
    @Operation(summary = "Change a sandbox's labels, idle timeout, egress, secrets or API access")
    @ApiResponse(responseCode = "200", description = "The sandbox", useReturnTypeSchema = true)
    public SandboxDocument updateSandbox(
            @Context ContainerRequestContext request,
            @PathParam("id") String id,
            @HeaderParam(IdempotencyKeys.HEADER) @Nullable String key,
            UpdateRequest body) {
        return SandboxDocument.of(lifecycle.update(
                callerOf(request), IdempotencyKeys.orNew(key), id, body.labels(), body.idleTimeout(), body));
    }

    @DELETE
    @Path("{id}")
    @Operation(summary = "Destroy a sandbox in any state")
    @ApiResponse(responseCode = "204", description = "Gone from its host")
    @ApiResponse(
            responseCode = "202",
            description = "Still under way",
            content = @Content(schema = @Schema(implementation = OperationDocument.class)))
    public Response destroySandbox(
            @Context ContainerRequestContext request,
            @Context HttpServletRequest servlet,
            @PathParam("id") String id,
            @HeaderParam(IdempotencyKeys.HEADER) @Nullable String key,
            @QueryParam("wait") @DefaultValue("60") double wait) {
        return Answers.nothing(lifecycle.destroy(callerOf(request), IdempotencyKeys.orNew(key), id, wait), servlet);
    }

    @GET
    @Path("{id}")
    @Operation(summary = "Read a sandbox, with its memory figures")
    @ApiResponse(responseCode = "200", description = "The sandbox", useReturnTypeSchema = true)
    public SandboxDocument getSandbox(@Context ContainerRequestContext request, @PathParam("id") String id) {
        return SandboxDocument.of(inventory.get(callerOf(request), id));
    }

    @GET
    @Operation(summary = "List sandboxes, oldest first")
    @ApiResponse(responseCode = "200", description = "One page", useReturnTypeSchema = true)
    public SandboxPage listSandboxes(
            @Context ContainerRequestContext request,
            @QueryParam("label") List<String> labels,
            @QueryParam("state") @Nullable String state,
            @QueryParam("parent_id") @Nullable String parentId,
            @QueryParam("limit") @DefaultValue("100") int limit,
            @QueryParam("cursor") @Nullable String cursor) {
        Inventory.Page page =
                inventory.list(callerOf(request), new Inventory.Filter(labels, state, parentId), limit, cursor);
        return new SandboxPage(SandboxDocument.of(page.sandboxes()), page.nextCursor());
    }
}
