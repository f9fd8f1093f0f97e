package dev.ramet.api.rest;

import static dev.ramet.api.http.Authentication.callerOf;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.guest.GuestArchives;
import dev.ramet.activities.guest.GuestFiles;
import dev.ramet.activities.guest.Guests;
import dev.ramet.api.access.Access;
import dev.ramet.api.http.ProblemValve;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.Parameter;
import io.swagger.v3.oas.annotations.media.Content;
import io.swagger.v3.oas.annotations.media.Schema;
import io.swagger.v3.oas.annotations.parameters.RequestBody;
import io.swagger.v3.oas.annotations.responses.ApiResponse;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.HeaderParam;
import jakarta.ws.rs.PUT;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.PathParam;
import jakarta.ws.rs.QueryParam;
import jakarta.ws.rs.container.ContainerRequestContext;
import jakarta.ws.rs.core.Context;
import jakarta.ws.rs.core.MediaType;
import jakarta.ws.rs.core.Response;
import jakarta.ws.rs.core.StreamingOutput;
import java.io.IOException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Component;

@Component
@Path("/v1/sandboxes/{id}/files")
public final class FilesResource {
    private static final Logger LOG = LoggerFactory.getLogger(FilesResource.class);
    private static final String TAR = "application/x-tar";

    /** A client pays for each chunk of a response, and they are as large as its buffer. */
    private static final int CHUNK_BYTES = 256 * 1024;

    private final Access access;
    private final Guests guests;

    FilesResource(Access access, Guests guests) {
        this.access = access;
        this.guests = guests;
    }

    @PUT
    @Operation(
            summary = "Write a file, whole or not at all",
            requestBody =
                    @RequestBody(
                            content =
                                    @Content(
                                            mediaType = MediaType.APPLICATION_OCTET_STREAM,
                                            schema = @Schema(type = "string", format = "binary"))))
    @ApiResponse(responseCode = "204", description = "Written")
    public void writeFile(
            @Context ContainerRequestContext request,
            @PathParam("id") String id,
            @HeaderParam(IdempotencyKeys.HEADER) @Nullable String key,
            @QueryParam("path") @Parameter(required = true) @Nullable String path)
            throws IOException {
        guests.filesOf(access.resolve(callerOf(request), id))
                .write(IdempotencyKeys.orNew(key), path, request.getEntityStream());
    }

    @GET
    @Operation(summary = "Read a file")
    @ApiResponse(
            responseCode = "200",
            description = "The content. A failure midway aborts the connection.",
            content =
                    @Content(
                            mediaType = MediaType.APPLICATION_OCTET_STREAM,
                            schema = @Schema(type = "string", format = "binary")))
    public Response readFile(
            @Context ContainerRequestContext request,
            @Context HttpServletRequest servlet,
            @Context HttpServletResponse response,
            @PathParam("id") String id,
            @QueryParam("path") @Parameter(required = true) @Nullable String path) {
        GuestFiles files = guests.filesOf(access.resolve(callerOf(request), id));
        return streamed(files.read(path), MediaType.APPLICATION_OCTET_STREAM, servlet, response);
    }

    @PUT
    @Path("archive")
    @Operation(
            summary = "Unpack a tar archive, in which . is the path",
            requestBody =
                    @RequestBody(
                            content = @Content(mediaType = TAR, schema = @Schema(type = "string", format = "binary"))))
    @ApiResponse(responseCode = "204", description = "Unpacked")
    public void writeArchive(
            @Context ContainerRequestContext request,
            @PathParam("id") String id,
            @HeaderParam(IdempotencyKeys.HEADER) @Nullable String key,
            @QueryParam("path") @Parameter(required = true) @Nullable String path) {
        GuestArchives archives = guests.archivesOf(access.resolve(callerOf(request), id));
        try {
            archives.unpack(IdempotencyKeys.orNew(key), path, request.getEntityStream());
        } catch (IOException _) {
            throw ProblemException.invalid(
                    "body", "it was cut short, badly chunked or too slow; the files before that were written");
        }
    }

    @GET
    @Path("archive")
    @Operation(summary = "Read a file or a tree as a tar archive")
    @ApiResponse(
            responseCode = "200",
            description = "The archive. A failure midway aborts the connection.",
            content = @Content(mediaType = TAR, schema = @Schema(type = "string", format = "binary")))
    public Response readArchive(
            @Context ContainerRequestContext request,
            @Context HttpServletRequest servlet,
            @Context HttpServletResponse response,
            @PathParam("id") String id,
            @QueryParam("path") @Parameter(required = true) @Nullable String path) {
        return streamed(guests.archivesOf(access.resolve(callerOf(request), id)).pack(path), TAR, servlet, response);
    }

    private static Response streamed(
            GuestFiles.Download download, String mediaType, HttpServletRequest servlet, HttpServletResponse response) {
        response.setBufferSize(CHUNK_BYTES);
        StreamingOutput content = sink -> {
            try {
                download.writeTo(sink);
            } catch (IOException | RuntimeException e) {
                LOG.info("A download was aborted: {}", e.toString());
                ProblemValve.abortConnection(servlet);
            }
        };
        return Response.ok(content, mediaType)
                .header("X-Content-Type-Options", "nosniff")
                .build();
    }
}
