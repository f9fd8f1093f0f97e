package dev.ramet.api.e2b;

import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Splitter;
import dev.ramet.activities.ProblemException;
import dev.ramet.activities.json.StrictJson;
import dev.ramet.api.access.Caller;
import dev.ramet.api.http.Authentication;
import dev.ramet.api.rest.IdempotencyKeys;
import dev.ramet.api.sandboxes.Cursors;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import jakarta.ws.rs.PathParam;
import jakarta.ws.rs.container.ContainerRequestContext;
import jakarta.ws.rs.core.Context;
import java.io.IOException;
import java.util.List;
import org.glassfish.jersey.server.CloseableService;
import org.jspecify.annotations.Nullable;

/** One request: who makes it, what it concerns, and what the audit log is to say of it. */
public final class Call {
    static final int MAX_BODY_BYTES = 8 * 1024 * 1024;

    final ContainerRequestContext request;
    final HttpServletRequest servlet;
    final HttpServletResponse response;
    final CloseableService afterResponse;
    final String path;

    /** The id in the path. */
    String id = "";

    @Nullable
    String target;

    List<String> createdIds = List.of();

    public Call(
            @Context ContainerRequestContext request,
            @Context HttpServletRequest servlet,
            @Context HttpServletResponse response,
            @Context CloseableService afterResponse,
            @PathParam("path") String path) {
        this.request = request;
        this.servlet = servlet;
        this.response = response;
        this.afterResponse = afterResponse;
        this.path = path;
    }

    Caller caller() {
        return Authentication.callerOf(request);
    }

    /** For a stream, which can outlast its credential. */
    void recheckCredential() {
        Authentication.recheckOf(request).run();
    }

    String idempotencyKey() {
        return IdempotencyKeys.orNew(header(IdempotencyKeys.HEADER));
    }

    @Nullable
    String header(String name) {
        return request.getHeaderString(name);
    }

    /** Null if it is missing or empty. */
    @Nullable
    String query(String name) {
        String value = request.getUriInfo().getQueryParameters().getFirst(name);
        return value == null || value.isEmpty() ? null : value;
    }

    /** Each value, whether the name is repeated or they are joined by commas. */
    List<String> queryList(String name) {
        return request.getUriInfo().getQueryParameters().getOrDefault(name, List.of()).stream()
                .flatMap(Splitter.on(',').omitEmptyStrings()::splitToStream)
                .toList();
    }

    /** A listing must not pass over a filter that it does not know. */
    void requireQueryWithin(String... known) {
        for (String name : request.getUriInfo().getQueryParameters().keySet()) {
            // Some releases of the clients tag their requests with "source".
            Refusal.unsupportedIf(
                    !name.equals("source") && !List.of(known).contains(name),
                    "the filter " + ProblemException.quote(name));
        }
    }

    int pageSize() {
        String limit = requireNonNullElse(query("limit"), "100");
        if (!limit.matches("[0-9]{1,9}")) {
            throw ProblemException.invalid("limit", "must be a whole number, not " + ProblemException.quote(limit));
        }
        return Cursors.pageSize(Integer.parseInt(limit));
    }

    <T> T body(Class<T> type) throws IOException {
        byte[] json = request.getEntityStream().readNBytes(MAX_BODY_BYTES + 1);
        if (json.length > MAX_BODY_BYTES) {
            throw ProblemException.invalid("body", "must be at most %d bytes".formatted(MAX_BODY_BYTES));
        }
        return StrictJson.readObject(json, type);
    }

    /** The message that opens a stream. */
    <T> T message(Class<T> type) throws IOException {
        T message = Envelopes.next(request.getEntityStream(), type);
        if (message == null) {
            throw ProblemException.invalid("body", "must have a message");
        }
        return message;
    }

    /** The limit of a Connect call, if it has one. */
    @Nullable
    Double timeoutSeconds() {
        String name = "Connect-Timeout-Ms";
        String millis = header(name);
        if (millis != null && !millis.matches("[0-9]{1,10}")) {
            throw ProblemException.invalid(name, "must be 1 to 10 digits, not " + ProblemException.quote(millis));
        }
        return millis == null || Long.parseLong(millis) == 0 ? null : Double.valueOf(Double.parseDouble(millis) / 1000);
    }

    static <T> T required(String field, @Nullable T value) {
        if (value == null) {
            throw ProblemException.invalid(field, "is missing");
        }
        return value;
    }
}
