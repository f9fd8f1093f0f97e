package dev.ramet.api.preview.proxy;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.catalog.Sandboxes;
import dev.ramet.activities.guest.GuestStream;
import dev.ramet.activities.guest.Guests;
import dev.ramet.activities.preview.Preview;
import dev.ramet.api.preview.wire.ClientSocket;
import dev.ramet.api.preview.wire.MessageReader;
import io.netty.handler.codec.http.HttpRequest;
import java.io.EOFException;
import java.io.IOException;
import java.net.ProtocolException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Serves a connection's requests in turn. Each is routed and authorised as if it were the first. */
final class Conversations {
    private static final Logger LOG = LoggerFactory.getLogger(Conversations.class);

    private final Gatekeeper gatekeeper;
    private final Traffic traffic;
    private final Sandboxes sandboxes;
    private final Guests guests;
    private final ProxyLimits limits;

    Conversations(Gatekeeper gatekeeper, Traffic traffic, Sandboxes sandboxes, Guests guests, ProxyLimits limits) {
        this.gatekeeper = gatekeeper;
        this.traffic = traffic;
        this.sandboxes = sandboxes;
        this.guests = guests;
        this.limits = limits;
    }

    void serve(ClientSocket client) {
        try {
            MessageReader<HttpRequest> requests = MessageReader.ofRequests();
            boolean reusable = true;
            while (reusable) {
                reusable = serveNext(client, requests);
            }
            client.finish();
        } catch (IOException _) {
            client.abort();
        } catch (RuntimeException e) {
            LOG.error("A preview connection failed", e);
            client.abort();
        }
    }

    private boolean serveNext(ClientSocket client, MessageReader<HttpRequest> requests) throws IOException {
        long deadlineNanos = System.nanoTime() + limits.clientPatience().toNanos();
        HttpRequest request;
        try {
            request = requests.readHead(() -> client.read(Duration.ofNanos(deadlineNanos - System.nanoTime())));
        } catch (ProtocolException _) {
            client.write(OwnAnswers.refusing(null, Refusal.malformedRequest()));
            return false;
        } catch (EOFException | SocketTimeoutException _) {
            return false;
        }
        try {
            return answer(gatekeeper.admit(request), client, requests);
        } catch (Refusal refusal) {
            client.write(OwnAnswers.refusing(request, refusal));
        } catch (ProblemException problem) {
            client.write(OwnAnswers.refusing(request, Refusal.of(problem)));
        }
        return false;
    }

    private boolean answer(Visit visit, ClientSocket client, MessageReader<HttpRequest> requests) throws IOException {
        if (visit.newCookie() != null && Browsers.wantsPage(visit.request().headers())) {
            // A page could read the token from its own address. With the origin first, "//host" is only a path.
            String location = visit.origin().url() + Forwarding.targetOf(visit.request());
            client.write(OwnAnswers.redirecting(location, visit.newCookie()));
            return false;
        }
        Preview preview = visit.preview();
        GuestStream guest = new GuestStream(guests, sandboxes.resolve(preview.tenantId(), preview.sandboxId()));
        Traffic.Place place = traffic.enter(visit, client::abort);
        try {
            guest.open(preview.port(), preview.wakes());
            return new Exchange(visit, client, requests, guest, limits.silence()).run();
        } catch (GuestStream.RefusedException refused) {
            throw Refusal.of(refused, preview.port());
        } finally {
            closeAside(guest, place);
        }
    }

    /** The client does not wait for this, but the place is held until the guest has let go. */
    private static void closeAside(GuestStream guest, Traffic.Place place) {
        Thread.ofVirtual().name("preview-closer").start(() -> {
            try {
                guest.close();
            } finally {
                place.leave();
            }
        });
    }
}
