package dev.ramet.api.e2b;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.google.protobuf.ByteString;
import dev.ramet.activities.ProblemException;
import dev.ramet.activities.audit.AuditEvent;
import dev.ramet.activities.json.StrictJson;
import dev.ramet.api.http.Auditing;
import dev.ramet.api.http.ChecksOwnQuery;
import dev.ramet.api.http.ProblemValve;
import dev.ramet.api.http.Routes;
import io.swagger.v3.oas.annotations.Hidden;
import jakarta.annotation.security.PermitAll;
import jakarta.ws.rs.BeanParam;
import jakarta.ws.rs.DELETE;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.PATCH;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.PUT;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.core.HttpHeaders;
import jakarta.ws.rs.core.MediaType;
import jakarta.ws.rs.core.Response;
import jakarta.ws.rs.core.StreamingOutput;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import java.util.regex.Matcher;
import org.springframework.stereotype.Component;

/** Serves every call of E2B's clients, under both of their URLs. */
@Component
@Hidden
// It authenticates by itself: the credential is in other headers, and a refusal must be in the clients' form.
@PermitAll
@ChecksOwnQuery
@Path("/e2b/{path: .*}")
public final class E2bResource {
    private final List<Route> routes;
    private final Doorkeeper doorkeeper;
    private final Auditing auditing;

    /** Some of the routes. */
    interface Part {
        List<Route> routes();
    }

    E2bResource(List<Part> parts, Doorkeeper doorkeeper, Auditing auditing) {
        this.routes = parts.stream().flatMap(part -> part.routes().stream()).toList();
        this.doorkeeper = doorkeeper;
        this.auditing = auditing;
    }

    @GET
    public Response e2bGet(@BeanParam Call call) {
        return dispatch(call);
    }

    @POST
    public Response e2bPost(@BeanParam Call call) {
        return dispatch(call);
    }

    @PUT
    public Response e2bPut(@BeanParam Call call) {
        return dispatch(call);
    }

    @PATCH
    public Response e2bPatch(@BeanParam Call call) {
        return dispatch(call);
    }

    @DELETE
    public Response e2bDelete(@BeanParam Call call) {
        return dispatch(call);
    }

    private Response dispatch(Call call) {
        String verb = call.request.getMethod();
        for (Route route : routes) {
            Matcher match = route.path().matcher(call.path);
            if (route.verb().equals(verb) && match.matches()) {
                call.id = match.groupCount() == 0 ? "" : match.group(1);
                return serve(route, call);
            }
        }
        Refusal unknown = Refusal.unsupported("E2B's " + ProblemException.quote(verb + " /" + call.path));
        return Failure.of(unknown, Route.Style.CONTROL, call.servlet).toResponse(Route.Style.CONTROL);
    }

    private Response serve(Route route, Call call) {
        Routes.rename(call.request, route.action());
        try {
            doorkeeper.admit(route, call);
            Refusal.unsupportedIf(
                    requireNonNullElse(call.header(HttpHeaders.CONTENT_TYPE), "")
                            .matches("application/(grpc.*|(connect\\+)?proto)"),
                    "binary messages on E2B's routes");
            Reply reply = route.handler().answer(call);
            audit(route.mutates(), call, AuditEvent.OK);
            return respond(reply, call);
        } catch (IOException | RuntimeException cause) {
            Failure failure = Failure.of(cause, route.style(), call.servlet);
            audit(route.mutates() || failure.status() == 403, call, failure.outcome());
            return failure.toResponse(route.style());
        }
    }

    /** As in REST: every mutation, and each call that a good credential did not allow. */
    private void audit(boolean isDue, Call call, String outcome) {
        if (isDue) {
            auditing.end(call.request, call.target, call.createdIds, outcome);
        } else {
            auditing.skip(call.request);
        }
    }

    private static Response respond(Reply reply, Call call) {
        return switch (reply) {
            case Reply.Whole whole -> {
                Object body = whole.body();
                Response.ResponseBuilder response =
                        Response.status(whole.status()).header("X-Next-Token", whole.nextToken());
                yield body == null
                        ? response.build()
                        : response.type(MediaType.APPLICATION_JSON)
                                .entity(StrictJson.write(body).getBytes(UTF_8))
                                .build();
            }
            case Reply.Messages messages ->
                stream(call, Envelopes.MEDIA_TYPE, sink -> sendMessages(messages, call, sink));
            case Reply.Bytes bytes -> stream(call, bytes.mediaType(), bytes.source());
        };
    }

    private static void sendMessages(Reply.Messages messages, Call call, Reply.Sink<ByteString> sink)
            throws IOException {
        Failure failure = null;
        try {
            messages.source().sendTo(message -> sink.send(ByteString.copyFrom(Envelopes.of(message))));
        } catch (RuntimeException cause) {
            failure = Failure.of(cause, Route.Style.STREAMING_RPC, call.servlet);
        }
        sink.send(ByteString.copyFrom(Envelopes.end(failure)));
    }

    /** Writes past Jersey, which would hold back the first few kilobytes even when they are flushed. */
    private static Response stream(Call call, String mediaType, Reply.Source<ByteString> source) {
        StreamingOutput output = _ -> {
            call.response.setContentType(mediaType);
            // A file is the guest's, and must not become a page of the API's origin.
            call.response.setHeader("X-Content-Type-Options", "nosniff");
            try {
                OutputStream body = call.response.getOutputStream();
                source.sendTo(piece -> {
                    piece.writeTo(body);
                    body.flush();
                });
            } catch (IOException _) {
                // The client has left, which is how a stream without an end is stopped.
            } catch (RuntimeException cause) {
                // For the log, if it is a fault.
                var _ = Failure.of(cause, Route.Style.PLAIN, call.servlet);
                ProblemValve.abortConnection(call.servlet);
            }
        };
        return Response.ok(output, mediaType).build();
    }
}
