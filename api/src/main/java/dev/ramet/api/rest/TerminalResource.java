package dev.ramet.api.rest;

import static dev.ramet.api.http.Authentication.callerOf;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.guest.GuestProcesses;
import dev.ramet.activities.guest.Guests;
import dev.ramet.api.access.Access;
import dev.ramet.api.http.Authentication;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.responses.ApiResponse;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import jakarta.websocket.DeploymentException;
import jakarta.websocket.server.ServerContainer;
import jakarta.websocket.server.ServerEndpointConfig;
import jakarta.ws.rs.DefaultValue;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.PathParam;
import jakarta.ws.rs.QueryParam;
import jakarta.ws.rs.container.ContainerRequestContext;
import jakarta.ws.rs.core.Context;
import jakarta.ws.rs.core.Response;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.springframework.stereotype.Component;

@Component
@Path("/v1/sandboxes")
public final class TerminalResource {
    private static final String SUBPROTOCOL = "ramet.terminal";

    private final Access access;
    private final Guests guests;

    TerminalResource(Access access, Guests guests) {
        this.access = access;
        this.guests = guests;
    }

    @GET
    @Path("{id}/processes/{process_id}/terminal")
    @Operation(summary = "Attach a WebSocket to a process, from an offset of its output")
    @ApiResponse(responseCode = "101", description = "Binary messages are input and output, and text ones are JSON")
    public Response attachTerminal(
            @Context ContainerRequestContext request,
            @Context HttpServletRequest servlet,
            @Context HttpServletResponse response,
            @PathParam("id") String id,
            @PathParam("process_id") String processId,
            @QueryParam("offset") @DefaultValue("0") long offset)
            throws IOException, DeploymentException {
        long end = guests.processesOf(access.resolve(callerOf(request), id))
                .describe(processId)
                .getLogEnd();
        if (offset < 0 || offset > end) {
            throw ProblemException.invalid("offset", "must be from 0 to %d, where the output ends".formatted(end));
        }
        if (!"websocket".equalsIgnoreCase(request.getHeaderString("Upgrade"))
                || !"13".equals(request.getHeaderString("Sec-WebSocket-Version"))) {
            throw ProblemException.invalid("request", "must open a WebSocket of version 13");
        }
        // Read again, since that call may have woken it.
        GuestProcesses processes = guests.processesWhileAwake(access.resolve(callerOf(request), id));
        TerminalSocket socket = new TerminalSocket(processes, processId, offset, Authentication.recheckOf(request));
        ServerContainer container =
                (ServerContainer) servlet.getServletContext().getAttribute(ServerContainer.class.getName());
        container.upgradeHttpToWebSocket(servlet, response, configOf(socket), Map.of());
        return Response.status(response.getStatus()).build();
    }

    private static ServerEndpointConfig configOf(TerminalSocket socket) {
        ServerEndpointConfig.Configurator given = new ServerEndpointConfig.Configurator() {
            @Override
            public <T> T getEndpointInstance(Class<T> type) {
                return type.cast(socket);
            }
        };
        return ServerEndpointConfig.Builder.create(TerminalSocket.class, "/")
                .subprotocols(List.of(SUBPROTOCOL))
                .configurator(given)
                .build();
    }
}
