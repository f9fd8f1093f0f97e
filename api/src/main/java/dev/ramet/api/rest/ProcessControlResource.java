package dev.ramet.api.rest;

import static dev.ramet.api.http.Authentication.callerOf;

import com.google.protobuf.ByteString;
import dev.ramet.activities.guest.Guests;
import dev.ramet.activities.guest.ProcessControl;
import dev.ramet.api.access.Access;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.media.Content;
import io.swagger.v3.oas.annotations.media.Schema;
import io.swagger.v3.oas.annotations.parameters.RequestBody;
import io.swagger.v3.oas.annotations.responses.ApiResponse;
import jakarta.ws.rs.DELETE;
import jakarta.ws.rs.HeaderParam;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.PUT;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.PathParam;
import jakarta.ws.rs.container.ContainerRequestContext;
import jakarta.ws.rs.core.Context;
import jakarta.ws.rs.core.MediaType;
import java.io.IOException;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

@Component
@Path("/v1/sandboxes")
public final class ProcessControlResource {
    private static final int SIGKILL = 9;

    private final Access access;
    private final Guests guests;

    record SignalRequest(
            @Schema(description = "Linux's number for it. Default 9.") @Nullable
            Integer signal) {}

    ProcessControlResource(Access access, Guests guests) {
        this.access = access;
        this.guests = guests;
    }

    @POST
    @Path("{id}/processes/{process_id}/stdin")
    @Operation(
            summary = "Write to a process's input",
            requestBody =
                    @RequestBody(
                            content =
                                    @Content(
                                            mediaType = MediaType.APPLICATION_OCTET_STREAM,
                                            schema = @Schema(type = "string", format = "binary"))))
    @ApiResponse(responseCode = "204", description = "Queued in the guest")
    public void writeStdin(
            @Context ContainerRequestContext request,
            @PathParam("id") String id,
            @PathParam("process_id") String processId,
            @HeaderParam(IdempotencyKeys.HEADER) @Nullable String key)
            throws IOException {
        ProcessControl control = controlOf(request, id, processId);
        byte[] input = request.getEntityStream().readNBytes(ProcessControl.MAX_INPUT_BYTES + 1);
        control.write(IdempotencyKeys.orNew(key), ByteString.copyFrom(input));
    }

    @DELETE
    @Path("{id}/processes/{process_id}/stdin")
    @Operation(summary = "End a process's input")
    @ApiResponse(responseCode = "204", description = "It ends after what was written")
    public void closeStdin(
            @Context ContainerRequestContext request,
            @PathParam("id") String id,
            @PathParam("process_id") String processId,
            @HeaderParam(IdempotencyKeys.HEADER) @Nullable String key) {
        controlOf(request, id, processId).closeInput(IdempotencyKeys.orNew(key));
    }

    @POST
    @Path("{id}/processes/{process_id}/signals")
    @Operation(summary = "Signal a process's group")
    @ApiResponse(responseCode = "204", description = "Sent, or the process had ended")
    public void signalProcess(
            @Context ContainerRequestContext request,
            @PathParam("id") String id,
            @PathParam("process_id") String processId,
            @HeaderParam(IdempotencyKeys.HEADER) @Nullable String key,
            SignalRequest body) {
        controlOf(request, id, processId)
                .signal(IdempotencyKeys.orNew(key), body.signal() == null ? SIGKILL : body.signal());
    }

    @PUT
    @Path("{id}/processes/{process_id}/size")
    @Operation(summary = "Resize a process's terminal")
    @ApiResponse(responseCode = "204", description = "Resized, or the process had ended")
    public void resizeTerminal(
            @Context ContainerRequestContext request,
            @PathParam("id") String id,
            @PathParam("process_id") String processId,
            @HeaderParam(IdempotencyKeys.HEADER) @Nullable String key,
            SizeRequest body) {
        controlOf(request, id, processId).resize(IdempotencyKeys.orNew(key), body.toSize());
    }

    private ProcessControl controlOf(ContainerRequestContext request, String id, String processId) {
        return guests.processesOf(access.resolve(callerOf(request), id)).control(processId);
    }
}
