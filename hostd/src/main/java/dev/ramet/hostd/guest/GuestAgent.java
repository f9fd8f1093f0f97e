package dev.ramet.hostd.guest;

import com.google.common.base.Ascii;
import com.google.protobuf.ByteString;
import dev.ramet.hostd.failure.HostException;
import dev.ramet.hostd.failure.HostException.Kind;
import dev.ramet.hostd.guest.GuestLink.Lane;
import dev.ramet.proto.guest.AssumeIdentity;
import dev.ramet.proto.guest.AwaitIdle;
import dev.ramet.proto.guest.Failure;
import dev.ramet.proto.guest.Output;
import dev.ramet.proto.guest.ReadOutput;
import dev.ramet.proto.guest.Request;
import dev.ramet.proto.guest.Response;
import dev.ramet.proto.guest.SetClock;
import dev.ramet.proto.guest.SetEnvironment;
import dev.ramet.proto.guest.StartProcess;
import java.security.SecureRandom;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.LongFunction;
import java.util.function.Supplier;

/** What hostd asks of a guest agent, with a time limit on each call and a check of each answer's kind. */
public final class GuestAgent {
    private static final Duration ANSWER_LIMIT = Duration.ofMinutes(2);
    private static final Duration CLOCK_TOLERANCE = Duration.ofMillis(250);
    private static final Duration CLOCK_PATIENCE = Duration.ofSeconds(5);
    private static final int MAX_OUTPUT_CHUNKS = 4096;
    private static final int MAX_UNANSWERED_BYTES = 64 << 20;
    private static final int FIRST_VERSION_WITH_NETWORK = 2;
    private static final int ENTROPY_BYTES = 64;
    private static final int MAX_QUOTED_CHARACTERS = 1000;
    private static final SecureRandom RANDOM = new SecureRandom();

    private final GuestLink link;
    private final Semaphore unansweredBytes = new Semaphore(MAX_UNANSWERED_BYTES);

    public GuestAgent(GuestLink link) {
        this.link = link;
    }

    /** Returns once the guest has its own name and entropy, and the host's time. */
    public void assume(Identity identity) {
        byte[] entropy = new byte[ENTROPY_BYTES];
        RANDOM.nextBytes(entropy);
        Duration delay = sendTime(unixNanos -> Request.newBuilder()
                .setAssumeIdentity(AssumeIdentity.newBuilder()
                        .setSandboxId(identity.sandboxId())
                        .putAllEnv(identity.env())
                        .setTrustedCertificatePem(identity.trustedCertificatePem())
                        .setEntropy(ByteString.copyFrom(entropy))
                        .setUnixNanos(unixNanos))
                .build());
        if (delay.compareTo(CLOCK_TOLERANCE) > 0) {
            setClock();
        }
    }

    /** Whether the agent has brought up its network card. It is known once any call has been answered. */
    public boolean hasNetwork() {
        return link.protocolVersion() >= FIRST_VERSION_WITH_NETWORK;
    }

    /** The guest's clock lags by as long as the request took to reach it, so a slow one is repeated. */
    public void setClock() {
        Instant giveUp = Instant.now().plus(CLOCK_PATIENCE);
        while (Instant.now().isBefore(giveUp)) {
            Duration delay = sendTime(unixNanos -> Request.newBuilder()
                    .setSetClock(SetClock.newBuilder().setUnixNanos(unixNanos))
                    .build());
            if (delay.compareTo(CLOCK_TOLERANCE) <= 0) {
                return;
            }
        }
    }

    /** Replaces the variables of new processes and the authority that they trust. False if the agent is too old. */
    public boolean setEnvironment(Map<String, String> env, String trustedCertificatePem) {
        Request request = Request.newBuilder()
                .setSetEnvironment(
                        SetEnvironment.newBuilder().putAllEnv(env).setTrustedCertificatePem(trustedCertificatePem))
                .build();
        UserRequest.checkSize(request);
        Response response = join(call(Lane.OWN, () -> request, Response.KindCase.DONE, ANSWER_LIMIT));
        if (response.getFailure().getCode() == Failure.Code.UNSUPPORTED) {
            return false;
        }
        refuseFailure(response);
        return true;
    }

    /** Passes on a process, file or stream request. Cancelling the future gives it up. */
    public CompletableFuture<Response> forward(Request request) {
        UserRequest checked = UserRequest.check(request);
        if (!unansweredBytes.tryAcquire(request.getSerializedSize())) {
            throw new HostException(Kind.NO_ROOM, "the guest has 64 MiB of requests unanswered; wait for it");
        }
        CompletableFuture<Response> call =
                call(checked.lane(), () -> request, checked.expected(), ANSWER_LIMIT.plus(checked.waiting()));
        var _ = call.whenComplete((_, _) -> unansweredBytes.release(request.getSerializedSize()));
        return call;
    }

    /** Runs a command of hostd's own, and returns what it said once it has ended or the limit has passed. */
    public Output run(StartProcess.Builder command, Duration limit) {
        String processId = "host-" + UUID.randomUUID();
        await(forward(Request.newBuilder()
                .setStartProcess(command.setProcessId(processId).setTimeoutMillis(limit.toMillis()))
                .build()));
        return await(forward(Request.newBuilder()
                        .setReadOutput(ReadOutput.newBuilder()
                                .setProcessId(processId)
                                .setUntilExit(true)
                                .setWaitMillis((int) limit.toMillis()))
                        .build()))
                .getOutput();
    }

    /** Completes once no command is running; at once if the agent is too old to say. */
    public CompletableFuture<?> awaitCommands() {
        return link.call(
                Lane.OWN,
                () -> Request.newBuilder()
                        .setAwaitIdle(AwaitIdle.getDefaultInstance())
                        .build());
    }

    /** Wakes the guest with an empty request, which every agent refuses at once. */
    public CompletableFuture<?> ping(Runnable onSent) {
        return link.call(Lane.OWN, () -> {
            onSent.run();
            return Request.getDefaultInstance();
        });
    }

    /** Waits for an answer that is not a failure. */
    public static Response await(CompletableFuture<Response> call) {
        Response response = join(call);
        refuseFailure(response);
        return response;
    }

    private static Response join(CompletableFuture<Response> call) {
        try {
            return call.join();
        } catch (CompletionException e) {
            throw e.getCause() instanceof HostException cause ? cause : e;
        }
    }

    private static void refuseFailure(Response response) {
        if (response.hasFailure()) {
            String said = Ascii.truncate(response.getFailure().getMessage(), MAX_QUOTED_CHARACTERS, "...");
            throw new HostException(Kind.INTERNAL, "the guest agent refused: " + said);
        }
    }

    /** Returns how long the answer took, counted from the time that the request carried. */
    private Duration sendTime(LongFunction<Request> request) {
        AtomicReference<Instant> sentAt = new AtomicReference<>(Instant.now());
        Supplier<Request> stamped =
                () -> request.apply(Duration.between(Instant.EPOCH, sentAt.updateAndGet(_ -> Instant.now()))
                        .toNanos());
        await(call(Lane.OWN, stamped, Response.KindCase.DONE, ANSWER_LIMIT));
        return Duration.between(sentAt.get(), Instant.now());
    }

    private CompletableFuture<Response> call(
            Lane lane, Supplier<Request> request, Response.KindCase expected, Duration limit) {
        CompletableFuture<Response> sent = link.call(lane, request).orTimeout(limit.toMillis(), TimeUnit.MILLISECONDS);
        CompletableFuture<Response> checked = sent.handle((response, failure) -> {
            if (failure instanceof TimeoutException) {
                throw new HostException(Kind.GUEST_SILENT, "the guest did not answer in " + limit.toSeconds() + " s");
            }
            if (failure != null) {
                throw new CompletionException(failure);
            }
            if (response.getKindCase() != expected && !response.hasFailure()) {
                throw new HostException(Kind.INTERNAL, "the guest sent " + response.getKindCase() + " for " + expected);
            }
            if (response.getOutput().getChunksCount() > MAX_OUTPUT_CHUNKS) {
                throw new HostException(Kind.INTERNAL, "the guest sent over " + MAX_OUTPUT_CHUNKS + " chunks at once");
            }
            if (response.hasStreamData()) {
                UserRequest.checkPiece(request.get().getReadStream(), response.getStreamData());
            }
            return response;
        });
        var _ = checked.whenComplete((_, _) -> sent.cancel(false));
        return checked;
    }
}
