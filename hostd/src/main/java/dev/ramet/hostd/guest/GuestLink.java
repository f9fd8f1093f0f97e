package dev.ramet.hostd.guest;

import com.google.common.collect.EnumMultiset;
import com.google.common.collect.Multiset;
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
    private static final Logger LOG = LoggerFactory.getLogger(GuestLink.class);
    private static final Duration GREETING_LIMIT = Duration.ofSeconds(20);
    private static final long LONGEST_BACKOFF_MILLIS = 500;

    public interface Dialer {
        SocketChannel dial() throws IOException;
    }

    /** Each kind of call has places of its own, so that a crowd of one kind keeps no other out. */
    enum Lane {
        COMMANDS(256, "calls"),
        /** A read, a write and a close for each of the agent's 128 streams. */
        STREAMS(384, "calls on streams"),
        /** The few that hostd makes by itself. */
        OWN(Integer.MAX_VALUE, "calls of hostd's");

        final int places;
        private final String noun;

        Lane(int places, String noun) {
            this.places = places;
            this.noun = noun;
        }
    }

    private record Call(Supplier<Request> request, CompletableFuture<Response> response, Lane lane) {}

    private final String name;
    private final Dialer dialer;
    private final Thread receiver;
    private final NavigableMap<Long, Call> openCalls = new TreeMap<>();
    private final Multiset<Lane> takenPlaces = EnumMultiset.create(Lane.class);
    private long lastRequestId;
    private volatile int protocolVersion;
    private @Nullable HostException closedBecause;

    public GuestLink(String name, Dialer dialer) {
        this.name = name;
        this.dialer = dialer;
        this.receiver = Thread.ofVirtual().name("link-" + name).unstarted(this::keepConnected);
    }

    public void start() {
        receiver.start();
    }

    /** Zero until the agent has first answered. */
    int protocolVersion() {
        return protocolVersion;
    }

    /** The request is built each time that it is sent. Completing or cancelling the future gives up the call. */
    synchronized CompletableFuture<Response> call(Lane lane, Supplier<Request> request) {
        if (closedBecause != null) {
            return CompletableFuture.failedFuture(closedBecause);
        }
        if (takenPlaces.count(lane) >= lane.places) {
            return CompletableFuture.failedFuture(new HostException(
                    HostException.Kind.NO_ROOM,
                    "sandbox " + name + " has " + lane.places + " " + lane.noun + " under way; wait for one to end"));
        }
        takenPlaces.add(lane);
        long requestId = ++lastRequestId;
        CompletableFuture<Response> response = new CompletableFuture<>();
        openCalls.put(requestId, new Call(request, response, lane));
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
                    protocolVersion = session.version();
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
        if (call != null) {
            takenPlaces.remove(call.lane());
        }
        return call;
    }
}
