package dev.ramet.hostd.gateway;

import static dev.ramet.hostd.gateway.Rig.PLACEHOLDER;
import static dev.ramet.hostd.gateway.Rig.VALUE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.ramet.hostd.gateway.policy.Opening;
import dev.ramet.hostd.gateway.proxy.UpstreamProxy;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The test is the proxy, and no destination is ever connected to. */
class UpstreamProxyTest {
    /** operator:p@ss */
    private static final String CREDENTIALS = "b3BlcmF0b3I6cEBzcw==";

    private static final InetAddress ANSWERED = InetAddress.ofLiteral("203.0.113.7");

    @RegisterExtension
    final Rig rig = new Rig();

    @BeforeEach
    void start() throws IOException {
        rig.serverIsProxy = true;
        rig.start(Rig.withSecret().addAllow("two.test"));
        rig.gateway.recall(List.of(new Opening("two.test", ANSWERED), new Opening("old.test", ANSWERED)));
        rig.destination = new InetSocketAddress(ANSWERED, 443);
    }

    @Test
    void aSecretGoesThroughATunnelToItsHost() throws Exception {
        rig.connectTls("one.test").sendHead("GET / HTTP/1.1", "Host: one.test", "X-Key: " + PLACEHOLDER);
        Wire proxy = rig.accept();
        assertThat(proxy.readHead()).startsWith("CONNECT one.test:443 ").contains("Basic " + CREDENTIALS);
        proxy.sendHead("HTTP/1.1 200 Established");
        assertThat(Tls.server(proxy, Rig.PUBLIC_CA, "one.test").readHead())
                .contains(VALUE)
                .doesNotContain(CREDENTIALS);
    }

    @Test
    void aRefusedTunnelIsA502() throws IOException {
        Wire guest = rig.connectTls("one.test").sendHead("GET / HTTP/1.1", "Host: one.test");
        Wire proxy = rig.accept();
        proxy.readHead();
        proxy.sendHead("HTTP/1.1 407 Who");
        assertThat(guest.readToEnd()).contains("502", "the upstream proxy answered 407");
    }

    @ParameterizedTest
    @CsvSource({"two.test, two.test", "claimed.test, 203.0.113.7", "old.test, 203.0.113.7"})
    void aTunnelIsByNameOnlyIfThatIsAllowedAndWasAnswered(String claimed, String target) throws IOException {
        Wire guest = Tls.client(rig.connect(rig.listeners.proxy()), Rig.PUBLIC_CA, claimed);
        Thread.ofVirtual().start(new FutureTask<>(() -> guest.send("hello")));
        assertThat(rig.accept().readHead()).startsWith("CONNECT " + target + ":443 ");
    }

    @Test
    void theGuestIsNotReadWhileItsTunnelIsBeingMade() throws Exception {
        Wire guest = rig.connect(rig.listeners.proxy()).send("hello");
        Wire proxy = rig.accept();
        proxy.readHead();
        Flood.check(
                guest, proxy, () -> proxy.sendHead("HTTP/1.1 200 Established").read(5));
    }

    @Test
    void plainHttpGoesInAbsoluteFormToWhereTheKernelLetIt() throws IOException {
        rig.destination = new InetSocketAddress(ANSWERED, 80);
        Wire guest = rig.connect(rig.listeners.proxy())
                .sendHead("GET /a?b HTTP/1.1", "Host: two.test", "X-Key: " + PLACEHOLDER);
        Wire proxy = rig.accept();
        assertThat(proxy.readHead())
                .startsWith("GET http://two.test/a?b ")
                .contains("Basic " + CREDENTIALS, PLACEHOLDER);
        proxy.sendHead("HTTP/1.1 200 OK", "Content-Length: 0");
        guest.readHead();

        guest.sendHead("GET / HTTP/1.1", "Host: claimed.test");
        String head = proxy.readHead();
        assertThat(head).startsWith("GET http://203.0.113.7/ ").doesNotContain("claimed.test");
        proxy.sendHead("HTTP/1.1 403 Forbidden", "Content-Length: " + head.length())
                .send(head);
        guest.readHead();
        assertThat(guest.readChunks()).contains("Basic hidden").doesNotContain(CREDENTIALS);
    }

    @Test
    void plainHttpToTheHostIsRefused() throws IOException {
        rig.destination = new InetSocketAddress(Rig.HOST_ADDRESS, 80);
        assertThat(rig.connect(rig.listeners.proxy()).sendHead("GET / HTTP/1.1").readToEnd())
                .contains("502", "closed range");
    }

    @Test
    void aBadSettingIsRefusedWithoutItsPassword() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> UpstreamProxy.parse("http://user:hunter 2@proxy.test"))
                .withMessageNotContaining("hunter")
                .withNoCause();
    }
}
