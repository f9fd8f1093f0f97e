package dev.ramet.hostd.guest;

import com.google.common.base.Ascii;
import com.google.protobuf.ByteString;
import dev.ramet.hostd.failure.HostException;
import dev.ramet.hostd.failure.HostException.Kind;
import dev.ramet.proto.guest.AssumeIdentity;
import dev.ramet.proto.guest.AwaitIdle;
import dev.ramet.proto.guest.Request;
import dev.ramet.proto.guest.Response;
import dev.ramet.proto.guest.SetClock;
import java.security.SecureRandom;
import java.time.Duration;
import java.time.Instant;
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
    private static final int ENTROPY_BYTES = 64;
    private static final int MAX_QUOTED_CHARACTERS = 1000;
    /** Leaves room for the request id. */
    private static final int MAX_REQUEST_BYTES = Framing.MAX_MESSAGE_BYTES - 16;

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
                        .setEntropy(ByteString.copyFrom(entropy))
                        .setUnixNanos(unixNanos))
                .build());
        if (delay.compareTo(CLOCK_TOLERANCE) > 0) {
            setClock();
        }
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

    /** Passes on a process or file request. Cancelling the future gives it up. */
    public CompletableFuture<Response> forward(Request request) {
        Response.KindCase expected = switch (request.getKindCase()) {
            case START_PROCESS, WRITE_FILE -> Response.KindCase.DONE;
            case READ_OUTPUT -> Response.KindCase.OUTPUT;
            case READ_FILE -> Response.KindCase.FILE_DATA;
            case HELLO, ASSUME_IDENTITY, SET_CLOCK, AWAIT_IDLE, KIND_NOT_SET ->
                throw new HostException(Kind.INVALID, "only process and file requests can be passed to a guest");
        };
        if (request.getSerializedSize() > MAX_REQUEST_BYTES) {
            throw new HostException(Kind.INVALID, "a request to a sandbox can have at most 2 MiB");
        }
        long waitMillis = Integer.toUnsignedLong(request.getReadOutput().getWaitMillis());
        if (!unansweredBytes.tryAcquire(request.getSerializedSize())) {
            throw new HostException(Kind.NO_ROOM, "the guest has 64 MiB of requests unanswered; wait for it");
        }
        CompletableFuture<Response> call = call(() -> request, expected, ANSWER_LIMIT.plusMillis(waitMillis));
        var _ = call.whenComplete((_, _) -> unansweredBytes.release(request.getSerializedSize()));
        return call;
    }

    /** Completes once no command is running; at once if the agent is too old to say. */
    public CompletableFuture<?> awaitCommands() {
        return link.ownCall(() -> Request.newBuilder()
                .setAwaitIdle(AwaitIdle.getDefaultInstance())
                .build());
    }

    /** Wakes the guest with an empty request, which every agent refuses at once. */
    public CompletableFuture<?> ping(Runnable onSent) {
        return link.ownCall(() -> {
            onSent.run();
            return Request.getDefaultInstance();
        });
    }

    /** Waits for an answer that is not a failure. */
    public static Response await(CompletableFuture<Response> call) {
        try {
            Response response = call.join();
            if (response.hasFailure()) {
                String said = Ascii.truncate(response.getFailure().getMessage(), MAX_QUOTED_CHARACTERS, "...");
                throw new HostException(Kind.INTERNAL, "the guest agent refused: " + said);
            }
            return response;
        } catch (CompletionException e) {
            throw e.getCause() instanceof HostException cause ? cause : e;
        }
    }

    /** Returns how long the answer took, counted from the time that the request carried. */
    private Duration sendTime(LongFunction<Request> request) {
        AtomicReference<Instant> sentAt = new AtomicReference<>(Instant.now());
        Supplier<Request> stamped =
                () -> request.apply(Duration.between(Instant.EPOCH, sentAt.updateAndGet(_ -> Instant.now()))
                        .toNanos());
        await(call(stamped, Response.KindCase.DONE, ANSWER_LIMIT));
        return Duration.between(sentAt.get(), Instant.now());
    }

    private CompletableFuture<Response> call(Supplier<Request> request, Response.KindCase expected, Duration limit) {
        CompletableFuture<Response> sent = link.call(request).orTimeout(limit.toMillis(), TimeUnit.MILLISECONDS);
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
            return response;
        });
        var _ = checked.whenComplete((_, _) -> sent.cancel(false));
        return checked;
    }
}
