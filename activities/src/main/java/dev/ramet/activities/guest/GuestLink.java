package dev.ramet.activities.guest;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.catalog.Sandbox;
import dev.ramet.activities.catalog.Sandboxes;
import dev.ramet.activities.hosts.Hosts;
import dev.ramet.proto.guest.Failure;
import dev.ramet.proto.guest.Request;
import dev.ramet.proto.guest.Response;
import dev.ramet.proto.host.SandboxStatus;
import dev.ramet.workflows.ProblemCode;
import io.grpc.Context;
import java.time.Duration;
import java.util.Optional;

/**
 * Requests to one sandbox's agent. Each is safe to repeat, and is repeated while hostd restarts. A link follows its
 * sandbox through a pause, but not through a rollback, after which the agent knows nothing of its earlier requests.
 */
final class GuestLink {
    private static final Duration PAUSE = Duration.ofMillis(100);
    private static final int MAX_MESSAGE_CHARS = 5000;

    private final Hosts hosts;
    private final Sandboxes sandboxes;
    private final Waking waking;
    private final Duration patience;
    private volatile Sandbox sandbox;

    GuestLink(Sandbox sandbox, Hosts hosts, Sandboxes sandboxes, Waking waking, Duration patience) {
        this.sandbox = sandbox;
        this.hosts = hosts;
        this.sandboxes = sandboxes;
        this.waking = waking;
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
            throw breach(breach);
        }
    }

    ProblemException breach(String sent) {
        return new ProblemException(
                ProblemCode.SANDBOX_FAILED,
                "The agent in sandbox %s sent %s. Destroy the sandbox.".formatted(sandboxId(), sent));
    }

    /** How long ago the VM's disk last kept the guest waiting, if it ever has. */
    Optional<Duration> diskStallAge() {
        Sandbox known = sandbox;
        return hosts.byId(known.spec().hostId())
                .statusOf(known.vmId())
                .filter(SandboxStatus::hasDiskStallAgeMillis)
                .map(status -> Duration.ofMillis(status.getDiskStallAgeMillis()));
    }

    static void pause() {
        try {
            Thread.sleep(PAUSE);
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
            throw new ProblemException(ProblemCode.UNAVAILABLE, "The server is stopping. Try again.");
        }
    }

    /** The agent's answer as it came, which may be a failure. */
    Response callPatiently(Request request) {
        Long outageStartNanos = null;
        while (true) {
            Sandbox addressed = follow(waking.awake(sandbox));
            try {
                return hosts.byId(addressed.spec().hostId()).callGuest(addressed.vmId(), request);
            } catch (ProblemException refusal) {
                if (Context.current().isCancelled()) {
                    throw new ProblemException(
                            ProblemCode.UNAVAILABLE,
                            "A newer request with this idempotency key took over the wait. The command is unaffected.");
                }
                if (!follow(sandboxes.reread(addressed)).runsIn(addressed.vmId())) {
                    outageStartNanos = null;
                    continue;
                }
                if (refusal.code() == ProblemCode.SANDBOX_PAUSED && sandbox.state() == Sandbox.State.PAUSING) {
                    follow(waking.afterPausing(sandbox));
                    outageStartNanos = null;
                    continue;
                }
                if (outageStartNanos == null) {
                    outageStartNanos = System.nanoTime();
                }
                // A VM that is frozen though its sandbox runs is about to thaw: its pause has failed.
                ProblemException explained = refusal.code() == ProblemCode.SANDBOX_PAUSED
                        ? new ProblemException(ProblemCode.UNAVAILABLE, "The sandbox is frozen for now. Try again.")
                        : sandboxes.explain(addressed, refusal);
                if (explained.code() != ProblemCode.UNAVAILABLE
                        || System.nanoTime() - outageStartNanos > patience.toNanos()) {
                    throw explained;
                }
                pause();
            }
        }
    }

    private Sandbox follow(Sandbox newer) {
        if (newer.machine().resetCount() != sandbox.machine().resetCount()) {
            // To an evaluation or a run, that is the loss of its VM.
            throw new ProblemException(
                    newer.ownerId() == null ? ProblemCode.CONFLICT : ProblemCode.SANDBOX_FAILED,
                    "Sandbox %s was rolled back or booted afresh during this call.".formatted(sandboxId()));
        }
        sandbox = newer;
        return newer;
    }

    static ProblemException translate(Failure failure) {
        ProblemCode code = switch (failure.getCode()) {
            case INVALID, UNSUPPORTED -> ProblemCode.INVALID_REQUEST;
            case FILE_NOT_FOUND -> ProblemCode.FILE_NOT_FOUND;
            case PROCESS_NOT_FOUND, STREAM_NOT_FOUND -> ProblemCode.NOT_FOUND;
            case CONFLICT, CONNECTION_REFUSED -> ProblemCode.CONFLICT;
            case EXHAUSTED -> ProblemCode.SANDBOX_FULL;
            case CODE_UNSPECIFIED, UNRECOGNIZED -> ProblemCode.SANDBOX_FAILED;
        };
        String remedy = failure.getCode() == Failure.Code.UNSUPPORTED
                ? ". A sandbox keeps the agent that it booted with: pause it, and resume it with disk_only."
                : "";
        return new ProblemException(code, ProblemException.abridge(failure.getMessage(), MAX_MESSAGE_CHARS) + remedy);
    }
}
