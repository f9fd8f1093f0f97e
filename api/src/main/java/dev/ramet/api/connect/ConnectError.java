package dev.ramet.api.connect;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.util.RawValue;
import dev.ramet.activities.ProblemException;
import dev.ramet.activities.audit.AuditEvent;
import dev.ramet.activities.json.StrictJson;
import dev.ramet.api.http.ProblemDocument;
import dev.ramet.api.http.ProblemMapper;
import dev.ramet.proto.v1.ErrorDetail;
import dev.ramet.workflows.Problem;
import dev.ramet.workflows.ProblemCode;
import jakarta.ws.rs.core.HttpHeaders;
import jakarta.ws.rs.core.MediaType;
import jakarta.ws.rs.core.Response;
import java.util.Base64;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The problem that REST would answer with, in Connect's form.
 *
 * @param retryAfter the header, for a call over its rate limit
 */
record ConnectError(
        Code code, ProblemDocument problem, @Nullable String retryAfter) {
    enum Code {
        INVALID_ARGUMENT(400),
        FAILED_PRECONDITION(400),
        UNAUTHENTICATED(401),
        PERMISSION_DENIED(403),
        NOT_FOUND(404),
        ABORTED(409),
        RESOURCE_EXHAUSTED(429),
        INTERNAL(500),
        UNIMPLEMENTED(501),
        UNAVAILABLE(503),
        DEADLINE_EXCEEDED(504);

        private final int status;

        Code(int status) {
            this.status = status;
        }
    }

    static ConnectError of(Exception failure, Call call) {
        return switch (failure) {
            case Call.LateException _ -> own(Code.DEADLINE_EXCEEDED, ProblemCode.UNAVAILABLE, failure, call);
            case UnimplementedException _ -> own(Code.UNIMPLEMENTED, ProblemCode.INVALID_REQUEST, failure, call);
            default -> {
                Response rest = new ProblemMapper(call.servlet).toResponse(failure);
                ProblemDocument problem = (ProblemDocument) rest.getEntity();
                yield new ConnectError(codeOf(problem), problem, rest.getHeaderString(HttpHeaders.RETRY_AFTER));
            }
        };
    }

    /** Never in an envelope, whose status of 200 a client that does not know Connect would take for success. */
    static Response unsupportedMediaType(List<String> accepted, Call call) {
        ConnectError error = of(
                ProblemException.invalid(HttpHeaders.CONTENT_TYPE, "must be " + String.join(" or ", accepted)), call);
        return Response.fromResponse(error.toResponse(null))
                .status(Response.Status.UNSUPPORTED_MEDIA_TYPE)
                .header("Accept-Post", String.join(", ", accepted))
                .build();
    }

    Response toResponse(@Nullable Wire wire) {
        Response.ResponseBuilder response = wire != null && wire.streaming
                ? Response.ok(Envelopes.end(this), wire.mediaType)
                : Response.status(code.status)
                        .type(MediaType.APPLICATION_JSON)
                        .entity(StrictJson.write(toJson()).getBytes(UTF_8))
                        .header(HttpHeaders.WWW_AUTHENTICATE, code == Code.UNAUTHENTICATED ? "Bearer" : null);
        return response.header(HttpHeaders.RETRY_AFTER, retryAfter).build();
    }

    Map<String, Object> toJson() {
        ErrorDetail detail = ErrorDetail.newBuilder()
                .setCode(problem.code())
                .setRetryable(problem.retryable())
                .setRequestId(problem.requestId())
                .build();
        Map<String, Object> wrapped = Map.of(
                "type", ErrorDetail.getDescriptor().getFullName(),
                "value", Base64.getEncoder().withoutPadding().encodeToString(detail.toByteArray()),
                "debug", new RawValue(JsonMessages.print(detail)));
        return Map.of(
                "code", code.name().toLowerCase(Locale.ROOT), "message", problem.detail(), "details", List.of(wrapped));
    }

    String auditOutcome() {
        return code == Code.DEADLINE_EXCEEDED ? AuditEvent.ACCEPTED : problem.code();
    }

    private static ConnectError own(Code code, ProblemCode problemCode, Exception failure, Call call) {
        Problem problem = new Problem(problemCode, requireNonNull(failure.getMessage()));
        return new ConnectError(code, ProblemDocument.of(problem, call.servlet), null);
    }

    private static Code codeOf(ProblemDocument problem) {
        return switch (ProblemCode.fromWireName(problem.code())) {
            case INVALID_REQUEST -> problem.status() == 413 ? Code.RESOURCE_EXHAUSTED : Code.INVALID_ARGUMENT;
            case UNAUTHORIZED -> problem.status() == 403 ? Code.PERMISSION_DENIED : Code.UNAUTHENTICATED;
            case NOT_FOUND, SANDBOX_NOT_FOUND, SNAPSHOT_NOT_FOUND, FILE_NOT_FOUND -> Code.NOT_FOUND;
            case CONFLICT -> Code.ABORTED;
            case SANDBOX_PAUSED, SANDBOX_FAILED, SNAPSHOT_UNUSABLE, BUILD_FAILED -> Code.FAILED_PRECONDITION;
            // A lack of capacity is not "unavailable", which clients repeat as it was: it needs a new key.
            case CAPACITY_EXCEEDED, QUOTA_EXCEEDED, RATE_LIMITED, SANDBOX_FULL -> Code.RESOURCE_EXHAUSTED;
            case UNAVAILABLE -> Code.UNAVAILABLE;
            case INTERNAL -> Code.INTERNAL;
        };
    }
}
