package dev.ramet.api.preview.proxy;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.guest.GuestStream;
import dev.ramet.api.preview.wire.MessageReader;
import java.io.IOException;
import java.time.Duration;

/** Why the proxy answers a request itself. Anyone may read it, so it names no sandbox and quotes no guest or host. */
final class Refusal extends IOException {
    final int status;
    final String code;
    final String title;
    final String advice;

    private Refusal(int status, String code, String title, String advice) {
        super(title);
        this.status = status;
        this.code = code;
        this.title = title;
        this.advice = advice;
    }

    static Refusal badRequest(String cause) {
        return new Refusal(400, "invalid_request", "This request is not valid", cause);
    }

    static Refusal malformedRequest() {
        return badRequest("It must be HTTP/1.1, with a request line of at most %d KiB and at most %d headers in %d KiB."
                .formatted(
                        MessageReader.MAX_LINE_BYTES / 1024,
                        MessageReader.MAX_HEADERS,
                        MessageReader.MAX_HEADER_BYTES / 1024));
    }

    static Refusal noCredential() {
        return new Refusal(
                401,
                "unauthorized",
                "This preview is private",
                "Open the whole URL that expose returned, with any path before its '?'."
                        + " A program can instead send 'Authorization: Bearer <API key>'.");
    }

    static Refusal forbidden(String cause) {
        return new Refusal(403, "unauthorized", "This request is not allowed", cause);
    }

    static Refusal unknown() {
        return new Refusal(
                404,
                "not_found",
                "There is no preview at this address",
                "Its port may have been unexposed, or its sandbox destroyed. Exposing a port again gives a new URL.");
    }

    static Refusal busy(String limit) {
        return new Refusal(503, "busy", "Too many connections", "The limit is %s. Try again.".formatted(limit));
    }

    static Refusal badAnswer(int port) {
        return new Refusal(
                502,
                "bad_answer",
                "The server on port %d gave no valid answer".formatted(port),
                "It closed the connection, does not speak plain HTTP/1, or sent over %d headers or %d KiB of them."
                        .formatted(MessageReader.MAX_HEADERS, MessageReader.MAX_HEADER_BYTES / 1024));
    }

    static Refusal silent(int port, Duration waited) {
        return new Refusal(
                504,
                "timeout",
                "The server on port %d did not answer".formatted(port),
                "It was silent for %d seconds.".formatted(waited.toSeconds()));
    }

    static Refusal unavailable() {
        return new Refusal(503, "unavailable", "This preview is not available just now", "Try again.");
    }

    static Refusal of(GuestStream.RefusedException refused, int port) {
        return switch (refused.code()) {
            case CONNECTION_REFUSED ->
                new Refusal(
                        502,
                        "not_listening",
                        "Nothing listens on port " + port,
                        "Start a server on that port in the sandbox, and reload this page.");
            case UNSUPPORTED ->
                new Refusal(
                        501,
                        "agent_too_old",
                        "This sandbox is too old for previews",
                        "It runs an agent from before Ramet had them. Create a new sandbox.");
            case EXHAUSTED -> busy("the memory and connections that the sandbox has left");
            default -> badAnswer(port);
        };
    }

    static Refusal of(ProblemException problem) {
        return switch (problem.code()) {
            case SANDBOX_NOT_FOUND -> unknown();
            case SANDBOX_PAUSED ->
                new Refusal(
                        409,
                        "sandbox_paused",
                        "This sandbox is paused",
                        "Resume it, or expose the port with wake, and reload this page.");
            case SANDBOX_FAILED ->
                new Refusal(
                        409,
                        "sandbox_failed",
                        "This sandbox has failed",
                        "Its owner can read the reason, and roll it back to a snapshot.");
            case SNAPSHOT_UNUSABLE, QUOTA_EXCEEDED ->
                new Refusal(
                        409,
                        "sandbox_paused",
                        "This sandbox is paused, and could not be woken",
                        "Resuming it through the API tells its owner why.");
            default -> unavailable();
        };
    }
}
