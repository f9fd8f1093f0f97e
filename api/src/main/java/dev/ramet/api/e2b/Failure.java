package dev.ramet.api.e2b;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.ramet.activities.json.StrictJson;
import dev.ramet.api.http.ProblemDocument;
import dev.ramet.api.http.ProblemMapper;
import dev.ramet.workflows.ProblemCode;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.ws.rs.core.HttpHeaders;
import jakarta.ws.rs.core.MediaType;
import jakarta.ws.rs.core.Response;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The problem that REST would answer with, in the forms of E2B's clients.
 *
 * @param outcome its word in the audit log
 * @param retryAfter the header, for a call over its rate limit
 */
record Failure(
        int status,
        String rpcCode,
        String message,
        String outcome,
        @Nullable String retryAfter) {
    static Failure of(Exception cause, Route.Style style, HttpServletRequest servlet) {
        if (cause instanceof Refusal own) {
            ProblemCode code = switch (own.status) {
                case 404 -> ProblemCode.NOT_FOUND;
                case 409 -> ProblemCode.CONFLICT;
                default -> ProblemCode.INVALID_REQUEST;
            };
            return new Failure(own.status, own.rpcCode, requireNonNull(own.getMessage()), code.wireName(), null);
        }
        Response rest = new ProblemMapper(servlet).toResponse(cause);
        ProblemDocument problem = (ProblemDocument) rest.getEntity();
        ProblemCode code = ProblemCode.fromWireName(problem.code());
        boolean isGone = code == ProblemCode.SANDBOX_NOT_FOUND || code == ProblemCode.SANDBOX_FAILED;
        if (style != Route.Style.CONTROL && (isGone || code == ProblemCode.SANDBOX_PAUSED)) {
            // The clients look for the words "was not found".
            return new Failure(
                    502, "unavailable", "A running sandbox was not found. " + problem.detail(), problem.code(), null);
        }
        return new Failure(
                isGone ? 404 : problem.status(),
                rpcCodeOf(problem.status()),
                code == ProblemCode.INTERNAL
                        ? "%s (%s)".formatted(problem.detail(), problem.requestId())
                        : problem.detail(),
                problem.code(),
                rest.getHeaderString(HttpHeaders.RETRY_AFTER));
    }

    Response toResponse(Route.Style style) {
        Response.ResponseBuilder response = switch (style) {
            case STREAMING_RPC -> Response.ok(Envelopes.end(this), Envelopes.MEDIA_TYPE);
            case UNARY_RPC -> json(rpcError());
            case CONTROL, PLAIN, CONTEXT -> json(Map.of("code", status, "message", message));
        };
        // Left to themselves the clients repeat a create that got a 503, with no key to keep it from happening twice.
        return response.header(HttpHeaders.RETRY_AFTER, retryAfter)
                .header("Should-Retry", retryAfter != null)
                .build();
    }

    Map<String, String> rpcError() {
        return Map.of("code", rpcCode, "message", message);
    }

    private Response.ResponseBuilder json(Object body) {
        return Response.status(status)
                .type(MediaType.APPLICATION_JSON)
                .entity(StrictJson.write(body).getBytes(UTF_8));
    }

    private static String rpcCodeOf(int status) {
        return switch (status) {
            case 401 -> "unauthenticated";
            case 403 -> "permission_denied";
            case 404 -> "not_found";
            // The clients would call a full disk a rate limit, were it "resource_exhausted".
            case 409, 507 -> "failed_precondition";
            case 429 -> "resource_exhausted";
            case 503 -> "unavailable";
            default -> status < 500 ? "invalid_argument" : "internal";
        };
    }
}
