package dev.ramet.api.artifact;

import static dev.ramet.api.http.Authentication.callerOf;

import dev.ramet.activities.artifact.Artifacts;
import dev.ramet.activities.artifact.Artifacts.Artifact;
import dev.ramet.api.access.Caller;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.media.Content;
import io.swagger.v3.oas.annotations.media.Schema;
import io.swagger.v3.oas.annotations.parameters.RequestBody;
import io.swagger.v3.oas.annotations.responses.ApiResponse;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.PathParam;
import jakarta.ws.rs.Produces;
import jakarta.ws.rs.container.ContainerRequestContext;
import jakarta.ws.rs.core.Context;
import jakarta.ws.rs.core.HttpHeaders;
import jakarta.ws.rs.core.MediaType;
import jakarta.ws.rs.core.Response;
import java.io.IOException;
import org.springframework.stereotype.Component;

@Component
@Path("/v1/artifacts")
public final class ArtifactsResource {
    private final Artifacts artifacts;

    ArtifactsResource(Artifacts artifacts) {
        this.artifacts = artifacts;
    }

    @POST
    @Produces(MediaType.APPLICATION_JSON)
    @Operation(
            summary = "Store a file for candidates or steps to refer to",
            requestBody =
                    @RequestBody(
                            content =
                                    @Content(
                                            mediaType = MediaType.APPLICATION_OCTET_STREAM,
                                            schema = @Schema(type = "string", format = "binary"))))
    @ApiResponse(
            responseCode = "201",
            description = "Stored. The same content gets the same id.",
            content = @Content(schema = @Schema(implementation = Artifact.class)))
    public Response uploadArtifact(@Context ContainerRequestContext request, @Context HttpServletRequest servlet)
            throws IOException {
        Caller caller = callerOf(request);
        caller.requireApiKey();
        Artifacts.checkSize(servlet.getContentLengthLong());
        return Response.status(Response.Status.CREATED)
                .entity(artifacts.upload(caller.tenantId(), request.getEntityStream()))
                .build();
    }

    @GET
    @Path("{id}")
    @Operation(summary = "Read an artifact")
    @ApiResponse(
            responseCode = "200",
            description = "The content",
            content =
                    @Content(
                            mediaType = MediaType.APPLICATION_OCTET_STREAM,
                            schema = @Schema(type = "string", format = "binary")))
    public Response readArtifact(@Context ContainerRequestContext request, @PathParam("id") String id) {
        Caller caller = callerOf(request);
        caller.requireApiKey();
        Artifact artifact = artifacts.describe(caller.tenantId(), id);
        return Response.ok(artifacts.open(caller.tenantId(), artifact), MediaType.APPLICATION_OCTET_STREAM_TYPE)
                .header(HttpHeaders.CONTENT_LENGTH, artifact.sizeBytes())
                .header("X-Content-Type-Options", "nosniff")
                .build();
    }
}
