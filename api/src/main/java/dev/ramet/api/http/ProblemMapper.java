package dev.ramet.api.http;

import dev.ramet.activities.ProblemException;
import dev.ramet.api.access.OutOfScopeException;
import dev.ramet.api.access.RateLimitedException;
import dev.ramet.workflows.Problem;
import dev.ramet.workflows.ProblemCode;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.ws.rs.NotAllowedException;
import jakarta.ws.rs.NotFoundException;
import jakarta.ws.rs.WebApplicationException;
import jakarta.ws.rs.core.Context;
import jakarta.ws.rs.core.HttpHeaders;
import jakarta.ws.rs.core.Response;
import jakarta.ws.rs.ext.ExceptionMapper;
import java.io.IOException;
import java.util.Objects;
import org.glassfish.jersey.server.ParamException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Answers every exception with a problem document. */
public final class ProblemMapper implements ExceptionMapper<Throwable> {
    private static final Logger LOG = LoggerFactory.getLogger(ProblemMapper.class);

    private final HttpServletRequest request;

    public ProblemMapper(@Context HttpServletRequest request) {
        this.request = request;
    }

    @Override
    public Response toResponse(Throwable failure) {
        ProblemDocument problem = describe(failure);
        Response.ResponseBuilder response = Response.status(problem.status())
                .type(ProblemDocument.MEDIA_TYPE)
                .entity(problem);
        if (failure instanceof NotAllowedException wrongMethod) {
            response.allow(wrongMethod.getResponse().getAllowedMethods());
        }
        if (failure instanceof RateLimitedException limited) {
            response.header(HttpHeaders.RETRY_AFTER, limited.retryAfterSeconds());
        }
        if (problem.status() == 401) {
            response.header(HttpHeaders.WWW_AUTHENTICATE, "Bearer");
        }
        return response.build();
    }

    private ProblemDocument describe(Throwable failure) {
        return switch (failure) {
            case ProblemException refusal -> ProblemDocument.of(refusal.problem(), request);
            case OutOfScopeException scope ->
                document(ProblemCode.UNAUTHORIZED, 403, Objects.requireNonNull(scope.getMessage()));
            case RateLimitedException limited ->
                document(ProblemCode.RATE_LIMITED, 429, Objects.requireNonNull(limited.getMessage()));
            case ParamException parameter -> invalid(400, parameter.getParameterName() + ": is not a valid number");
            case NotFoundException _ ->
                document(
                        ProblemCode.NOT_FOUND,
                        404,
                        "There is no route %s. /v1/openapi.json lists the routes."
                                .formatted(ProblemException.quote(request.getRequestURI())));
            case NotAllowedException wrongMethod ->
                invalid(
                        405,
                        "method: this route takes %s, not %s"
                                .formatted(
                                        String.join(
                                                ", ", wrongMethod.getResponse().getAllowedMethods()),
                                        ProblemException.quote(request.getMethod())));
            case WebApplicationException http
            when http.getResponse().getStatus() < 500 ->
                invalid(http.getResponse().getStatus(), Objects.requireNonNull(http.getMessage()));

            case IOException _ ->
                invalid(400, "body: it was cut short, badly chunked or too slow, and nothing was changed");
            default -> {
                ProblemDocument problem = ProblemDocument.internal(request);
                LOG.error("Request {} failed", problem.requestId(), failure);
                yield problem;
            }
        };
    }

    private ProblemDocument invalid(int status, String detail) {
        return document(ProblemCode.INVALID_REQUEST, status, detail);
    }

    private ProblemDocument document(ProblemCode code, int status, String detail) {
        return ProblemDocument.of(new Problem(code, detail), status, request);
    }
}
