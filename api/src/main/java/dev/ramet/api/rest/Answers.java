package dev.ramet.api.rest;

import dev.ramet.activities.ProblemException;
import dev.ramet.api.sandboxes.Progress;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.ws.rs.core.Response;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;

/** How a route answers for its operation: with the result, with the problem, or with 202 while it runs. */
final class Answers {
    record Forks(List<SandboxDocument> sandboxes) {}

    private Answers() {}

    static Response sandbox(Response.Status status, Progress progress, HttpServletRequest servlet) {
        return answer(
                progress,
                servlet,
                () -> Response.status(status)
                        .entity(SandboxDocument.of(progress.sandboxes().getFirst())));
    }

    static Response newSandboxes(Progress progress, HttpServletRequest servlet) {
        return answer(
                progress,
                servlet,
                () -> Response.status(Response.Status.CREATED)
                        .entity(new Forks(SandboxDocument.of(progress.sandboxes()))));
    }

    static Response newSnapshot(Progress progress, HttpServletRequest servlet) {
        return answer(
                progress,
                servlet,
                () -> Response.status(Response.Status.CREATED)
                        .entity(SnapshotDocument.of(Objects.requireNonNull(progress.snapshot()))));
    }

    static Response nothing(Progress progress, HttpServletRequest servlet) {
        return answer(progress, servlet, Response::noContent);
    }

    private static Response answer(
            Progress progress, HttpServletRequest servlet, Supplier<Response.ResponseBuilder> success) {
        return switch (progress.operation().state()) {
            case RUNNING ->
                Response.accepted(OperationDocument.of(progress, servlet)).build();
            case SUCCEEDED -> success.get().build();
            case FAILED ->
                throw new ProblemException(
                        Objects.requireNonNull(progress.operation().problem()));
        };
    }
}
