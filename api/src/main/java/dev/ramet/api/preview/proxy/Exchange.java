package dev.ramet.api.preview.proxy;

import com.google.protobuf.ByteString;
import dev.ramet.activities.ProblemException;
import dev.ramet.activities.guest.GuestStream;
import dev.ramet.api.preview.wire.ClientSocket;
import dev.ramet.api.preview.wire.MessageReader;
import dev.ramet.api.preview.wire.MessageWriter;
import dev.ramet.proto.guest.StreamData;
import io.grpc.Context;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpUtil;
import java.io.EOFException;
import java.io.IOException;
import java.net.ProtocolException;
import java.time.Duration;

/** One request and its answer, over a stream of their own. A second thread sends while the first receives. */
final class Exchange {
    private static final Duration LONGEST_POLL = Duration.ofSeconds(30);
    /** The receiving thread holds both directions to the limit on silence, and its end wakes the sender. */
    private static final Duration NO_LIMIT = Duration.ofDays(365);

    private static final int MAX_INTERIM_ANSWERS = 8;
    private static final ByteString CONTINUE = ByteString.copyFromUtf8("HTTP/1.1 100 Continue\r\n\r\n");

    private final Visit visit;
    private final Forwarding forwarding;
    private final ClientSocket client;
    private final MessageReader<HttpRequest> requests;
    private final GuestStream guest;
    private final MessageReader<HttpResponse> answers;
    private final Duration silenceLimit;
    /** Cancelling it gives up the calls to the guest that are under way. */
    private final Context.CancellableContext calls = Context.ROOT.withCancellation();

    private volatile long lastTrafficNanos;
    private volatile boolean requestRead;
    private boolean guestEnded;

    private interface Sending {
        void run() throws IOException;
    }

    Exchange(
            Visit visit,
            ClientSocket client,
            MessageReader<HttpRequest> requests,
            GuestStream guest,
            Duration silenceLimit) {
        this.visit = visit;
        this.forwarding = new Forwarding(visit);
        this.client = client;
        this.requests = requests;
        this.guest = guest;
        this.answers = MessageReader.ofResponsesTo(visit.request().method());
        this.silenceLimit = silenceLimit;
    }

    /**
     * Returns whether the client's connection can take another request. Throws a {@link Refusal} only while it has been
     * sent nothing of an answer.
     */
    boolean run() throws IOException {
        Context outer = calls.attach();
        // As in other proxies, a client that stops sending has left.
        client.onInputEnd(this::cancel);
        try {
            return relay(ask());
        } finally {
            client.onInputEnd(() -> {});
            calls.detachAndCancel(outer, null);
        }
    }

    private HttpResponse ask() throws IOException {
        lastTrafficNanos = System.nanoTime();
        MessageWriter request = new MessageWriter(forwarding.toGuest(client.address()));
        try {
            guest.write(request.head());
            if (forwarding.hasBody()) {
                if (HttpUtil.is100ContinueExpected(visit.request())) {
                    client.write(CONTINUE);
                }
                sendAside(() -> sendBody(request));
            } else {
                requests.requireNoBody();
                requestRead = true;
            }
            return readFinalHead();
        } catch (ProtocolException | EOFException _) {
            throw Refusal.badAnswer(visit.preview().port());
        }
    }

    private HttpResponse readFinalHead() throws IOException {
        for (int interim = 0; interim <= MAX_INTERIM_ANSWERS; interim++) {
            HttpResponse answer = answers.readHead(this::readGuest);
            int status = answer.status().code();
            boolean switching = answer.status().equals(HttpResponseStatus.SWITCHING_PROTOCOLS);
            if (status < 100 || status > 599 || (switching && !forwarding.isAgreedUpgrade(answer))) {
                break;
            }
            if (status >= 200 || switching) {
                return answer;
            }
            answers.requireNoBody();
        }
        throw new ProtocolException();
    }

    private boolean relay(HttpResponse answer) throws IOException {
        HttpResponse forwarded = forwarding.toClient(answer, requestRead);
        MessageWriter response = new MessageWriter(forwarded);
        try {
            if (answer.status().equals(HttpResponseStatus.SWITCHING_PROTOCOLS)) {
                tunnel(response.head());
                return false;
            }
            client.write(response.head());
            while (answers.inBody() && !visit.request().method().equals(HttpMethod.HEAD)) {
                ByteString piece = answers.readBody(this::readGuest);
                client.write(response.body(piece, !answers.inBody()));
            }
            return HttpUtil.isKeepAlive(forwarded);
        } catch (IOException | ProblemException e) {
            throw new IOException("the answer broke off", e);
        }
    }

    private void tunnel(ByteString head) throws IOException {
        // From here on, a client that stops sending may still be listening.
        client.onInputEnd(() -> {
            if (!client.isOpen()) {
                cancel();
            }
        });
        answers.requireNoBody();
        client.write(head.concat(answers.remainder()));
        sendAside(() -> {
            guest.write(requests.remainder());
            for (ByteString piece = readClient(); !piece.isEmpty(); piece = readClient()) {
                guest.write(piece);
            }
            guest.endWriting();
        });
        for (ByteString piece = readGuest(); !piece.isEmpty(); piece = readGuest()) {
            client.write(piece);
        }
    }

    private void sendBody(MessageWriter request) throws IOException {
        // The flag, and not the reader: once it is set, the reader belongs to the next request.
        while (!requestRead) {
            ByteString piece = requests.readBody(this::readClient);
            requestRead = !requests.inBody();
            guest.write(request.body(piece, requestRead));
        }
    }

    private void sendAside(Sending sending) {
        Thread.ofVirtual().name("preview-sender").start(calls.wrap(() -> {
            try {
                sending.run();
            } catch (GuestStream.RefusedException _) {
                // The server has stopped reading. Its answer may say why.
            } catch (IOException | ProblemException _) {
                if (!calls.isCancelled()) {
                    client.abort();
                }
            }
        }));
    }

    private ByteString readClient() throws IOException {
        ByteString piece = client.read(NO_LIMIT);
        lastTrafficNanos = System.nanoTime();
        return piece;
    }

    private ByteString readGuest() throws IOException {
        while (!guestEnded) {
            Duration left = silenceLimit.minusNanos(System.nanoTime() - lastTrafficNanos);
            if (!left.isPositive()) {
                throw Refusal.silent(visit.preview().port(), silenceLimit);
            }
            StreamData piece = guest.read(left.compareTo(LONGEST_POLL) < 0 ? left : LONGEST_POLL);
            guestEnded = piece.getEnd();
            if (!piece.getData().isEmpty()) {
                lastTrafficNanos = System.nanoTime();
                return piece.getData();
            }
        }
        return ByteString.EMPTY;
    }

    private void cancel() {
        calls.cancel(null);
    }
}
