package dev.ramet.activities.guest;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.catalog.Sandbox;
import dev.ramet.activities.catalog.Sandboxes;
import dev.ramet.activities.hosts.HostClient;
import dev.ramet.proto.guest.Failure;
import dev.ramet.proto.guest.Request;
import dev.ramet.proto.guest.Response;
import dev.ramet.workflows.ProblemCode;
import io.grpc.Context;
import java.time.Duration;

/** Requests to one sandbox's agent. Each is safe to repeat, and is repeated while hostd restarts. */
final class GuestLink {
    private static final Duration PAUSE = Duration.ofMillis(100);
    private static final int MAX_MESSAGE_CHARS = 5000;

    private final Sandbox sandbox;
    private final HostClient host;
    private final Sandboxes sandboxes;
    private final Duration patience;

    GuestLink(Sandbox sandbox, HostClient host, Sandboxes sandboxes, Duration patience) {
        this.sandbox = sandbox;
        this.host = host;
        this.sandboxes = sandboxes;
        this.patience = patience;
    }

    String sandboxId() {
        return sandbox.sandboxId();
    }

    Response call(Request.Builder request, Response.KindCase expected) {
        Response response = callPatiently(request.build());
        if (response.hasFailure()) {
            throw translate(response.getFailure());
        }
        require(response.getKindCase() == expected, "an answer of the wrong kind");
        return response;
    }

    /** The guest is hostile: whatever the protocol promises of an answer is checked through here. */
    void require(boolean kept, String breach) {
        if (!kept) {
            throw new ProblemException(
                    ProblemCode.SANDBOX_FAILED,
                    "The agent in sandbox %s sent %s. Destroy the sandbox.".formatted(sandboxId(), breach));
        }
    }

    static void pause() {
        try {
            Thread.sleep(PAUSE);
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
            throw new ProblemException(ProblemCode.UNAVAILABLE, "The server is stopping. Try again.");
        }
    }

    private Response callPatiently(Request request) {
        Long giveUpNanos = null;
        while (true) {
            try {
                return host.callGuest(sandboxId(), request);
            } catch (ProblemException refusal) {
                if (Context.current().isCancelled()) {
                    throw new ProblemException(
                            ProblemCode.UNAVAILABLE,
                            "A newer request with this idempotency key took over the wait. The command is unaffected.");
                }
                ProblemException explained = sandboxes.explain(sandbox, refusal);
                if (giveUpNanos == null) {
                    giveUpNanos = System.nanoTime() + patience.toNanos();
                }
                if (explained.code() != ProblemCode.UNAVAILABLE || System.nanoTime() - giveUpNanos > 0) {
                    throw explained;
                }
                pause();
            }
        }
    }

    private static ProblemException translate(Failure failure) {
        ProblemCode code = switch (failure.getCode()) {
            case INVALID, UNSUPPORTED -> ProblemCode.INVALID_REQUEST;
            case FILE_NOT_FOUND -> ProblemCode.FILE_NOT_FOUND;
            case PROCESS_NOT_FOUND -> ProblemCode.NOT_FOUND;
            case CONFLICT -> ProblemCode.CONFLICT;
            case EXHAUSTED -> ProblemCode.SANDBOX_FULL;
            case CODE_UNSPECIFIED, UNRECOGNIZED -> ProblemCode.SANDBOX_FAILED;
        };
        return new ProblemException(code, ProblemException.abridge(failure.getMessage(), MAX_MESSAGE_CHARS));
    }
}
