package dev.ramet.api.http;

import dev.ramet.workflows.Problem;
import dev.ramet.workflows.ProblemCode;
import io.swagger.v3.oas.annotations.media.Schema;
import jakarta.servlet.http.HttpServletRequest;

/** An error, in the form of RFC 9457. */
@Schema(name = "Problem")
public record ProblemDocument(
        String type, String title, int status, String detail, String code, boolean retryable, String requestId) {
    public static final String MEDIA_TYPE = "application/problem+json";

    public static ProblemDocument of(Problem problem, HttpServletRequest request) {
        return of(problem, statusOf(problem.code()), request);
    }

    static ProblemDocument of(Problem problem, int status, HttpServletRequest request) {
        String code = problem.code().wireName();
        String title = Character.toUpperCase(code.charAt(0)) + code.substring(1).replace('_', ' ');
        boolean retryable = problem.code() == ProblemCode.UNAVAILABLE
                || problem.code() == ProblemCode.CAPACITY_EXCEEDED
                || problem.code() == ProblemCode.RATE_LIMITED;
        return new ProblemDocument(
                "urn:ramet:problem:" + code, title, status, problem.detail(), code, retryable, RequestIds.of(request));
    }

    static ProblemDocument internal(HttpServletRequest request) {
        return of(
                new Problem(ProblemCode.INTERNAL, "The server failed. Its log has the cause, under this request id."),
                request);
    }

    private static int statusOf(ProblemCode code) {
        return switch (code) {
            case INVALID_REQUEST -> 400;
            case UNAUTHORIZED -> 401;
            case NOT_FOUND, SANDBOX_NOT_FOUND, SNAPSHOT_NOT_FOUND, FILE_NOT_FOUND -> 404;
            case CONFLICT, SANDBOX_PAUSED, SANDBOX_FAILED, SNAPSHOT_UNUSABLE -> 409;
            case BUILD_FAILED -> 422;
            case QUOTA_EXCEEDED, RATE_LIMITED -> 429;
            case INTERNAL -> 500;
            case CAPACITY_EXCEEDED, UNAVAILABLE -> 503;
            case SANDBOX_FULL -> 507;
        };
    }
}
