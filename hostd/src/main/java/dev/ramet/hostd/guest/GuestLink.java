package dev.ramet.hostd.guest;

import dev.ramet.hostd.failure.HostException;
import dev.ramet.hostd.vmm.Sockets;
import dev.ramet.proto.guest.Request;
import dev.ramet.proto.guest.Response;
import java.io.IOException;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Carries many calls at once to a guest agent. When the stream breaks, it dials again and repeats the open ones. */
public final class GuestLink {
    static final int MAX_OPEN_CALLS = 256;

    private static final Logger LOG = LoggerFactory.getLogger(GuestLink.class);
    private static final Duration GREETING_LIMIT = Duration.ofSeconds(20);
    private static final long LONGEST_BACKOFF_MILLIS = 500;

    public interface Dialer {
        SocketChannel dial() throws IOException;
    }

    private record Call(Supplier<Request> request, CompletableFuture<Response> response, boolean own) {}

    private final String name;
    private final Dialer dialer;
    private final Thread receiver;
    private final NavigableMap<Long, Call> openCalls = new TreeMap<>();
    private long lastRequestId;
    private int ownCalls;
    private @Nullable HostException closedBecause;

    public GuestLink(String name, Dialer dialer) {
        this.name = name;
        this.dialer = dialer;
        this.receiver = Thread.ofVirtual().name("link-" + name).unstarted(this::keepConnected);
    }

    public void start() {
        receiver.start();
    }

    /** The request is built each time that it is sent. Completing or cancelling the future gives up the call. */
    synchronized CompletableFuture<Response> call(Supplier<Request> request) {
        if (closedBecause == null && openCalls.size() - ownCalls >= MAX_OPEN_CALLS) {
            return CompletableFuture.failedFuture(new HostException(
                    HostException.Kind.NO_ROOM,
                    "sandbox " + name + " has " + MAX_OPEN_CALLS + " calls under way; wait for one to end"));
        }
        return open(request, false);
    }

    /** As {@link #call}, for the few that hostd keeps open by itself, which take none of the user's places. */
    synchronized CompletableFuture<Response> ownCall(Supplier<Request> request) {
        return open(request, true);
    }

    private CompletableFuture<Response> open(Supplier<Request> request, boolean own) {
        if (closedBecause != null) {
            return CompletableFuture.failedFuture(closedBecause);
        }
        ownCalls += own ? 1 : 0;
        long requestId = ++lastRequestId;
        CompletableFuture<Response> response = new CompletableFuture<>();
        openCalls.put(requestId, new Call(request, response, own));
        var _ = response.whenComplete((_, _) -> take(requestId));
        notifyAll();
        return response;
    }

    /** Fails every call, open or later, with the first reason given. */
    public void close(HostException reason) {
        List<Call> abandoned;
        synchronized (this) {
            if (closedBecause != null) {
                return;
            }
            closedBecause = reason;
            abandoned = List.copyOf(openCalls.values());
        }
        abandoned.forEach(call -> call.response().completeExceptionally(reason));
        receiver.interrupt();
    }

    private void keepConnected() {
        long backoffMillis = 0;
        try {
            while (true) {
                Thread.sleep(backoffMillis);
                backoffMillis = Math.min(2 * backoffMillis + 1, LONGEST_BACKOFF_MILLIS);
                try (SocketChannel channel = dialer.dial()) {
                    LinkSession session = Sockets.within(GREETING_LIMIT, channel, () -> LinkSession.open(channel));
                    backoffMillis = 1;
                    exchange(session, channel);
                } catch (IOException e) {
                    LOG.debug("The link to {} broke: {}", name, e.toString());
                }
            }
        } catch (InterruptedException closed) {
            Thread.currentThread().interrupt();
        }
    }

    private void exchange(LinkSession session, SocketChannel channel) throws IOException {
        Thread sender = Thread.ofVirtual().name("link-sender-" + name).start(() -> sendAll(session, channel));
        try {
            while (true) {
                Response response = session.receive();
                Call call = take(response.getRequestId());
                if (call != null) {
                    call.response().complete(response);
                }
            }
        } finally {
            sender.interrupt();
        }
    }

    private void sendAll(LinkSession session, SocketChannel channel) {
        try {
            long sentId = 0;
            while (true) {
                Map.Entry<Long, Call> next = awaitCallAfter(sentId);
                sentId = next.getKey();
                session.send(next.getValue().request().get().toBuilder()
                        .setRequestId(sentId)
                        .build());
            }
        } catch (IOException | InterruptedException ended) {
            Sockets.closeQuietly(channel);
        }
    }

    private synchronized Map.Entry<Long, Call> awaitCallAfter(long requestId) throws InterruptedException {
        Map.Entry<Long, Call> next = openCalls.higherEntry(requestId);
        while (next == null) {
            wait();
            next = openCalls.higherEntry(requestId);
        }
        return next;
    }

    private synchronized @Nullable Call take(long requestId) {
        Call call = openCalls.remove(requestId);
        ownCalls -= call != null && call.own() ? 1 : 0;
        return call;
    }
}
