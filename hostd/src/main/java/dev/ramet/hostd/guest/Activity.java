package dev.ramet.hostd.guest;

import dev.ramet.hostd.failure.HostException;
import dev.ramet.proto.guest.Request;
import dev.ramet.proto.guest.Response;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What a sandbox's user has under way in it. Every call passes here, so that all can be stopped at one instant. */
public final class Activity {
    private final Supplier<CompletableFuture<?>> awaitCommands;
    private final LongSupplier clockNanos;
    private final Map<Long, CompletableFuture<?>> calls = new HashMap<>();
    private long lastCallNumber;
    private int workingCalls;
    private int captures;
    private boolean awaitingCommands;
    private boolean startedSinceAsking;
    private long lastEndNanos;
    private @Nullable HostException refusal;

    /** {@code awaitCommands} completes once the guest runs no command, or cannot say. */
    public Activity(Supplier<CompletableFuture<?>> awaitCommands, LongSupplier clockNanos) {
        this.awaitCommands = awaitCommands;
        this.clockNanos = clockNanos;
        this.lastEndNanos = clockNanos.getAsLong();
    }

    /**
     * Makes a call, unless calls are suspended. Waiting on a stream and closing one are not work, or a forgotten
     * browser tab would keep its sandbox awake.
     */
    public synchronized CompletableFuture<Response> admit(
            Request request, Function<Request, CompletableFuture<Response>> send) {
        if (refusal != null) {
            return CompletableFuture.failedFuture(refusal);
        }
        CompletableFuture<Response> call = send.apply(request);
        long number = ++lastCallNumber;
        boolean isWork = !request.hasReadStream() && !request.hasCloseStream();
        boolean startsCommand = request.hasStartProcess() || request.hasSpawnProcess();
        calls.put(number, call);
        workingCalls += isWork ? 1 : 0;
        var _ = call.whenComplete((response, _) -> endCall(number, isWork, startsCommand, response));
        return call;
    }

    private synchronized void endCall(long number, boolean isWork, boolean startsCommand, @Nullable Response response) {
        var _ = calls.remove(number);
        workingCalls -= isWork ? 1 : 0;
        if (isWork || (response != null && !response.getStreamData().getData().isEmpty())) {
            lastEndNanos = clockNanos.getAsLong();
        }
        if (startsCommand) {
            watchCommands();
        }
    }

    /** Counts the guest as busy until it says that no command runs. */
    public synchronized void watchCommands() {
        // An answer that is already on its way knows nothing of a command that has just started.
        startedSinceAsking = awaitingCommands;
        if (!awaitingCommands) {
            awaitingCommands = true;
            var _ = awaitCommands.get().whenComplete((_, _) -> endCommands());
        }
    }

    private synchronized void endCommands() {
        awaitingCommands = false;
        lastEndNanos = clockNanos.getAsLong();
        if (startedSinceAsking) {
            watchCommands();
        }
    }

    public synchronized void beginCapture() {
        captures++;
    }

    public synchronized void endCapture() {
        captures--;
        lastEndNanos = clockNanos.getAsLong();
    }

    public synchronized boolean isBusy() {
        return workingCalls > 0 || awaitingCommands || captures > 0;
    }

    public synchronized Duration idleTime() {
        return isBusy() ? Duration.ZERO : Duration.ofNanos(clockNanos.getAsLong() - lastEndNanos);
    }

    /** Fails every call, open or later, with the reason. Does nothing, and says so, if it was not idle for so long. */
    public boolean suspend(Duration minIdle, HostException reason) {
        List<CompletableFuture<?>> open;
        synchronized (this) {
            if (idleTime().compareTo(minIdle) < 0) {
                return false;
            }
            refusal = reason;
            open = List.copyOf(calls.values());
        }
        open.forEach(call -> call.completeExceptionally(reason));
        return true;
    }

    public synchronized void admitAgain() {
        refusal = null;
    }
}
