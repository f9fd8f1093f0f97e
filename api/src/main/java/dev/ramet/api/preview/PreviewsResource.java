package dev.ramet.api.preview;

import static dev.ramet.api.http.Authentication.callerOf;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.ramet.activities.catalog.Sandbox;
import dev.ramet.activities.preview.Preview;
import dev.ramet.activities.preview.Previews;
import dev.ramet.api.access.Access;
import dev.ramet.api.access.Caller;
import dev.ramet.api.preview.proxy.PreviewProxy;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.media.Schema;
import io.swagger.v3.oas.annotations.responses.ApiResponse;
import jakarta.ws.rs.DELETE;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.PUT;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.PathParam;
import jakarta.ws.rs.Produces;
import jakarta.ws.rs.container.ContainerRequestContext;
import jakarta.ws.rs.core.Context;
import jakarta.ws.rs.core.MediaType;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

@Component
@Path("/v1/sandboxes/{id}/previews")
@Produces(MediaType.APPLICATION_JSON)
public final class PreviewsResource {
    private final Access access;
    private final Previews previews;
    private final PreviewProxy proxy;
    private final EveryPort everyPort;

    public record ExposeRequest(
            @JsonProperty("public") @Nullable Boolean isPublic,
            @Nullable Boolean wake) {}

    @Schema(name = "Preview")
    public record PreviewDocument(
            int port,
            String url,
            @JsonProperty("public") boolean isPublic,
            boolean wake,
            @Schema(format = "date-time") String createdAt) {}

    public record PreviewList(
            List<PreviewDocument> previews,

            @Schema(allowableValues = {"closed", "private", "public"})
            String everyPort) {}

    PreviewsResource(Access access, Previews previews, PreviewProxy proxy, EveryPort everyPort) {
        this.access = access;
        this.previews = previews;
        this.proxy = proxy;
        this.everyPort = everyPort;
    }

    @PUT
    @Path("{port}")
    @Operation(summary = "Give a port of a sandbox a URL, or change its options")
    @ApiResponse(responseCode = "200", description = "Exposed", useReturnTypeSchema = true)
    public PreviewDocument exposePort(
            @Context ContainerRequestContext request,
            @PathParam("id") String id,
            @PathParam("port") int port,
            ExposeRequest body) {
        Previews.Exposed exposed = previews.expose(
                owned(request, id), port, Boolean.TRUE.equals(body.isPublic()), Boolean.TRUE.equals(body.wake()));
        proxy.endRevoked();
        return document(exposed);
    }

    @GET
    @Operation(summary = "List a sandbox's previews")
    @ApiResponse(responseCode = "200", description = "By port", useReturnTypeSchema = true)
    public PreviewList listPreviews(@Context ContainerRequestContext request, @PathParam("id") String id) {
        Sandbox sandbox = owned(request, id);
        return new PreviewList(
                previews.list(sandbox).stream().map(this::document).toList(),
                everyPort
                        .isPublicIn(sandbox.sandboxId())
                        .map(isPublic -> isPublic ? "public" : "private")
                        .orElse("closed"));
    }

    @DELETE
    @Path("{port}")
    @Operation(summary = "Revoke a preview's URL, and cut its connections")
    @ApiResponse(responseCode = "204", description = "The port is not exposed")
    public void unexposePort(
            @Context ContainerRequestContext request, @PathParam("id") String id, @PathParam("port") int port) {
        previews.unexpose(owned(request, id), port);
        proxy.endRevoked();
    }

    /** No sandbox token: a URL would outlast it, and a guest that holds one could publish itself. */
    private Sandbox owned(ContainerRequestContext request, String id) {
        Caller caller = callerOf(request);
        caller.requireApiKey();
        return access.resolve(caller, id);
    }

    private PreviewDocument document(Previews.Exposed exposed) {
        Preview preview = exposed.preview();
        return new PreviewDocument(
                preview.port(),
                proxy.urlOf(exposed),
                preview.isPublic(),
                preview.wakes(),
                preview.createdAt().toString());
    }
}
