package dev.ramet.hostd.gateway;

import static dev.ramet.hostd.gateway.Rig.PLACEHOLDER;
import static dev.ramet.hostd.gateway.Rig.allowing;
import static dev.ramet.hostd.gateway.Rig.withSecret;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.ramet.hostd.gateway.transport.Limits;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.xbill.DNS.Type;

/** Connections that are not to a secret's host, and the bounds on all of them. */
class PassThroughTest {
    private static final String BANNER = "SSH-2.0-test\r\n";

    @RegisterExtension
    final Rig rig = new Rig();

    @Test
    void anotherNameGetsThePlaceholderOverItsOwnTls() throws Exception {
        rig.start(withSecret().setOpen(true));
        Wire guest = Tls.client(rig.connect(rig.listeners.proxy()), Rig.PUBLIC_CA, "two.test");
        Thread.ofVirtual().start(new FutureTask<>(() -> guest.sendHead("GET / HTTP/1.1", "X-Key: " + PLACEHOLDER)));
        Wire server = rig.acceptTls("two.test");
        assertThat(server.readHead()).contains("X-Key: " + PLACEHOLDER);

        rig.gateway.update(allowing()
                .setOpen(true)
                .addSecrets(Rig.secret(PLACEHOLDER, Rig.VALUE, "two.test"))
                .build());
        assertThat(guest.readToEnd()).isEmpty();
    }

    @Test
    void carriesAnyProtocolWithBackPressureAndHalfCloses() throws Exception {
        rig.start(withSecret().setOpen(true));
        Wire guest = greet();
        Wire server = greeted();
        Flood.check(guest, server);

        guest.socket().shutdownOutput();
        assertThat(server.readToEnd()).isEmpty();
        server.send("goodbye").close();
        assertThat(guest.readToEnd()).isEqualTo("goodbye");
    }

    @Test
    void aNarrowerPolicyCutsWhatItForbidsAndNothingElse() throws IOException {
        rig.start(allowing("one.test", "two.test"));
        rig.resolve("one.test", Type.A);
        Wire guest = greet();
        Wire server = greeted();

        rig.gateway.update(allowing("one.test").build());
        server.send("on");
        assertThat(guest.read(2)).isEqualTo("on");

        rig.gateway.update(allowing("one.test:22").build());
        assertThat(guest.readToEnd()).isEmpty();
        assertThat(server.readToEnd()).isEmpty();
        assertThat(greet().readToEnd()).isEmpty();
    }

    @Test
    void refusesAConnectionStraightToItsPort() throws IOException {
        rig.start(withSecret().setOpen(true));
        rig.destination = (InetSocketAddress) rig.listeners.proxy().getLocalAddress();
        assertThat(rig.connect(rig.listeners.proxy()).readToEnd()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"127.0.0.2", "127.0.0.3"})
    void neverConnectsToTheHostOrIntoAClosedRange(String address) throws IOException {
        rig.start(withSecret().setOpen(true));
        rig.destination = (InetSocketAddress)
                rig.listenAt(new InetSocketAddress(address, 0)).getLocalSocketAddress();
        assertThat(greet().readToEnd()).isEmpty();
        assertThat(rig.denied()).containsExactly("tcp " + address + " closed_range");
    }

    @Test
    void boundsConnections() throws IOException {
        rig.limits = new Limits(1, 1, Duration.ofHours(1), Duration.ofHours(1));
        rig.start(allowing().setOpen(true));
        Wire first = greet();
        Wire server = greeted();
        assertThat(rig.connect(rig.listeners.proxy()).readToEnd()).isEmpty();

        server.socket().setSoLinger(true, 0);
        server.close();
        assertThat(first.readToEnd()).isEmpty();
        greet();
        greeted();
    }

    @Test
    void closesAConnectionThatNeverFinishesItsGreeting() throws IOException {
        rig.limits = new Limits(4, 1, Duration.ofMillis(100), Duration.ofHours(1));
        rig.start(withSecret());
        assertThat(rig.connect(rig.listeners.proxy()).send("\u0016\3").readToEnd())
                .isEmpty();
        assertThat(rig.connect(rig.listeners.relay())
                        .send("GET / HTTP/1.1\r\nA: ")
                        .readToEnd())
                .isEmpty();
    }

    @Test
    void closesASilentConnection() throws IOException {
        rig.limits = new Limits(4, 1, Duration.ofHours(1), Duration.ofMillis(100));
        rig.start(allowing().setOpen(true));
        assertThat(greet().readToEnd()).isEmpty();
    }

    @Test
    void closingTheGatewayClosesEverySocket() throws IOException {
        rig.start(allowing().setOpen(true));
        Wire guest = greet();
        Wire server = greeted();

        rig.gateway.close();

        assertThat(guest.readToEnd()).isEmpty();
        assertThat(server.readToEnd()).isEmpty();
        assertThat(rig.listeners.resolverUdp().isOpen()).isFalse();
        // A channel keeps its descriptor, and with it the VM's namespace, until its selector lets go.
        await().until(() ->
                !rig.listeners.proxy().isRegistered() && !rig.listeners.relay().isRegistered());
    }

    private Wire greet() throws IOException {
        return rig.connect(rig.listeners.proxy()).send(BANNER);
    }

    private Wire greeted() throws IOException {
        Wire server = rig.accept();
        assertThat(server.read(BANNER.length())).isEqualTo(BANNER);
        return server;
    }
}
