package dev.ramet.api.rest;

import static dev.ramet.api.http.Authentication.callerOf;

import dev.ramet.activities.guest.GuestWatches;
import dev.ramet.activities.guest.Guests;
import dev.ramet.api.access.Access;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.media.Content;
import io.swagger.v3.oas.annotations.media.Schema;
import io.swagger.v3.oas.annotations.responses.ApiResponse;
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
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

@Component
@Path("/v1/sandboxes/{id}/watches")
@Produces(MediaType.APPLICATION_JSON)
public final class WatchesResource {
    private final Access access;
    private final Guests guests;

    record WatchRequest(@Nullable String path, @Nullable Boolean recursive) {}

    record StartedWatch(String watchId, long nextOffset) {}

    record FileChange(
            @Schema(description = "created, modified, removed or overflow")
            String type,

            String path) {}

    record FileChanges(List<FileChange> events, long nextOffset, boolean ended) {}

    WatchesResource(Access access, Guests guests) {
        this.access = access;
        this.guests = guests;
    }

    @POST
    @Operation(summary = "Watch a file or a folder")
    @ApiResponse(
            responseCode = "201",
            description = "Every later change will be seen",
            content = @Content(schema = @Schema(implementation = StartedWatch.class)))
    public Response startWatch(
            @Context ContainerRequestContext request,
            @PathParam("id") String id,
            @HeaderParam(IdempotencyKeys.HEADER) @Nullable String key,
            WatchRequest body) {
        String path = body.path() == null ? "." : body.path();
        GuestWatches.Started watch =
                watchesOf(request, id).start(IdempotencyKeys.orNew(key), path, Boolean.TRUE.equals(body.recursive()));
        return Response.status(Response.Status.CREATED)
                .entity(new StartedWatch(watch.watchId(), watch.nextOffset()))
                .build();
    }

    @GET
    @Path("{watch_id}/events")
    @Operation(summary = "Read a watch's events from an offset")
    @ApiResponse(responseCode = "200", description = "What there is so far", useReturnTypeSchema = true)
    public FileChanges readWatch(
            @Context ContainerRequestContext request,
            @PathParam("id") String id,
            @PathParam("watch_id") String watchId,
            @QueryParam("offset") @DefaultValue("0") long offset,
            @QueryParam("wait") @DefaultValue("0") double wait) {
        GuestWatches.Events page = watchesOf(request, id).events(watchId, offset, wait);
        List<FileChange> changes = page.changes().stream()
                .map(event -> new FileChange(
                        event.getType().name().toLowerCase(Locale.ROOT),
                        event.getPath().toStringUtf8()))
                .toList();
        return new FileChanges(changes, page.nextOffset(), page.ended());
    }

    @DELETE
    @Path("{watch_id}")
    @Operation(summary = "Stop a watch")
    @ApiResponse(responseCode = "204", description = "Stopped, now or earlier")
    public void stopWatch(
            @Context ContainerRequestContext request,
            @PathParam("id") String id,
            @PathParam("watch_id") String watchId) {
        watchesOf(request, id).stop(watchId);
    }

    private GuestWatches watchesOf(ContainerRequestContext request, String id) {
        return guests.watchesOf(access.resolve(callerOf(request), id));
    }
}
