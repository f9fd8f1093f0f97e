package dev.ramet.api.connect;

import com.google.protobuf.Message;
import dev.ramet.activities.ProblemException;
import dev.ramet.activities.audit.AuditEvent;
import dev.ramet.api.access.Caller;
import dev.ramet.api.http.Auditing;
import dev.ramet.api.http.Authentication;
import dev.ramet.api.http.Routes;
import io.swagger.v3.oas.annotations.Hidden;
import jakarta.annotation.security.PermitAll;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.PathParam;
import jakarta.ws.rs.container.ContainerRequestContext;
import jakarta.ws.rs.core.Context;
import jakarta.ws.rs.core.HttpHeaders;
import jakarta.ws.rs.core.Response;
import jakarta.ws.rs.core.StreamingOutput;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.glassfish.jersey.server.CloseableService;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** Serves every method of the Connect services. */
@Component
@Hidden
// It authenticates by itself: the scope depends on the method, and a refusal must be in the protocol's form.
@PermitAll
@Path("/{method: ramet\\.v1\\.\\w+/\\w+}")
public final class ConnectResource {
    private final Map<String, Procedure<?, ?>> procedures;
    private final Authentication authentication;
    private final Auditing auditing;

    ConnectResource(
            SandboxProcedures sandboxes,
            ProcessProcedures processes,
            FileProcedures files,
            Authentication authentication,
            Auditing auditing) {
        this.procedures = Stream.of(sandboxes.all(), processes.all(), files.all())
                .flatMap(List::stream)
                .collect(Collectors.toUnmodifiableMap(Procedure::fullName, procedure -> procedure));
        this.authentication = authentication;
        this.auditing = auditing;
    }

    @POST
    public Response connect(
            @Context ContainerRequestContext request,
            @Context HttpServletRequest servlet,
            @Context HttpServletResponse response,
            @Context CloseableService afterResponse,
            @PathParam("method") String method) {
        Procedure<?, ?> procedure = procedures.get(method);
        Wire wire = Wire.of(request.getHeaderString(HttpHeaders.CONTENT_TYPE));
        Call call = new Call(request, servlet, afterResponse);
        if (procedure == null) {
            return ConnectError.of(
                            new UnimplementedException(
                                    "There is no method %s.".formatted(ProblemException.quote(method))),
                            call)
                    .toResponse(wire);
        }
        Routes.rename(request, procedure.action());
        if (wire == null || wire.streaming != procedure.isStreaming()) {
            return ConnectError.unsupportedMediaType(Wire.mediaTypes(procedure.isStreaming()), call);
        }
        try {
            Procedure.Answer answer = answer(procedure, wire, request, call);
            audit(procedure, request, call, null);
            return switch (answer) {
                case Procedure.Single(Message message) ->
                    Response.ok(wire.codec.encode(message), wire.mediaType).build();
                case Procedure.Streamed(Feed<?> feed) -> {
                    StreamingOutput body = _ -> stream(feed, wire, call, response);
                    yield Response.ok(body, wire.mediaType).build();
                }
            };
        } catch (IOException | RuntimeException failure) {
            ConnectError error = ConnectError.of(failure, call);
            audit(procedure, request, call, error);
            return error.toResponse(wire);
        }
    }

    private <Q extends Message> Procedure.Answer answer(
            Procedure<Q, ?> procedure, Wire wire, ContainerRequestContext request, Call call) throws IOException {
        Caller caller = authentication.admitTenant(request);
        call.begin();
        Q message = wire.codec.decode(RequestBodies.read(request, wire.streaming), procedure.prototype());
        call.target = Targets.of(message, sandbox -> auditing.sandboxTarget(caller.tenantId(), sandbox));
        caller.requireScopeOrApiKey(procedure.scope());
        return call.withinDeadline(() -> procedure.handler().apply(call, message));
    }

    /** As in REST: every mutation, and each call that a good credential did not allow. */
    private void audit(
            Procedure<?, ?> procedure, ContainerRequestContext request, Call call, @Nullable ConnectError error) {
        if (procedure.mutates() || (error != null && error.code() == ConnectError.Code.PERMISSION_DENIED)) {
            auditing.end(request, call.target, call.createdIds, error == null ? AuditEvent.OK : error.auditOutcome());
        } else {
            auditing.skip(request);
        }
    }

    /** Writes past Jersey, which would hold back the first few kilobytes even when they are flushed. */
    private static void stream(Feed<?> feed, Wire wire, Call call, HttpServletResponse response) {
        response.setContentType(wire.mediaType);
        try {
            OutputStream body = response.getOutputStream();
            ConnectError error = null;
            try {
                call.withinDeadline(() -> {
                    feed.sendTo(message -> send(body, Envelopes.message(wire.codec.encode(message))));
                    return feed;
                });
            } catch (UncheckedIOException gone) {
                throw gone.getCause();
            } catch (RuntimeException failure) {
                error = ConnectError.of(failure, call);
            }
            body.write(Envelopes.end(error));
            body.flush();
        } catch (IOException _) {
            // The client has left, which is how a stream without an end is stopped.
        }
    }

    private static void send(OutputStream body, byte[] envelope) {
        try {
            body.write(envelope);
            body.flush();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
