package dev.ramet.hostd.gateway;

import static dev.ramet.hostd.gateway.Rig.allowing;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.ramet.hostd.gateway.policy.Opening;
import dev.ramet.hostd.gateway.transport.Limits;
import java.io.IOException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.xbill.DNS.Flags;
import org.xbill.DNS.GenericEDNSOption;
import org.xbill.DNS.Message;
import org.xbill.DNS.OPTRecord;
import org.xbill.DNS.Rcode;
import org.xbill.DNS.Record;
import org.xbill.DNS.Section;
import org.xbill.DNS.SimpleResolver;
import org.xbill.DNS.Type;

class ResolverTest {
    @RegisterExtension
    final Rig rig = new Rig();

    @Test
    void followsAliasesAndOpensOnlyTheAddressesAtTheirEnd() throws IOException {
        rig.start(allowing("*.one.test:443"));
        rig.dns.add("www.one.test", Type.CNAME, "cdn.test.");
        rig.dns.add("cdn.test", Type.AAAA, "2001:db8::7");
        rig.dns.strays.add(FakeDns.record("stray.test", Type.AAAA, "2001:db8::8"));

        Message response = rig.resolve("www.one.test", Type.AAAA);

        assertThat(data(response)).containsExactly("cdn.test.", "2001:db8:0:0:0:0:0:7");
        assertThat(response.getSection(Section.ANSWER))
                .extracting(Record::getTTL)
                .containsOnly(60L);
        assertThat(rig.opened).containsExactly(new Opening("www.one.test", InetAddress.ofLiteral("2001:db8::7")));
    }

    @Test
    void sendsNothingUpstreamForANameThatIsNotAllowed() throws IOException {
        rig.start(allowing("*.one.test"));
        for (String name : List.of("two.test", "one.test", "data\\.one.test")) {
            assertThat(rig.resolve(name, Type.TXT).getRcode()).isEqualTo(Rcode.NXDOMAIN);
        }
        assertThat(rig.dns.queries).isEmpty();
        assertThat(rig.denied()).hasSize(3).contains("dns two.test not_allowed");
    }

    @Test
    void buildsTheUpstreamQueryAfresh() throws IOException {
        rig.start(Rig.withSecret());
        Message query = Rig.query("oNe.TeSt", Type.A);
        query.addRecord(FakeDns.record("smuggled.test", Type.TXT, "smuggled"), Section.ADDITIONAL);
        query.addRecord(
                new OPTRecord(1232, 0, 0, 0, new GenericEDNSOption(65_001, "smuggled".getBytes(ISO_8859_1))),
                Section.ADDITIONAL);

        assertThat(data(rig.resolver().send(query))).containsExactly("127.0.0.1");

        assertThat(rig.dns.queries.getFirst().toWire())
                .asString(ISO_8859_1)
                .contains("\3one\4test")
                .doesNotContain("smuggled");
    }

    @Test
    void dropsClosedAddressesUnderTheOpenPolicyToo() throws IOException {
        rig.start(allowing().setOpen(true));
        rig.dns.add("rebind.test", Type.A, "127.0.0.3");
        rig.dns.add("rebind.test", Type.A, "203.0.113.7");
        rig.dns.add("rebind.test", Type.AAAA, "::1");
        rig.dns.add("rebind.test", Type.AAAA, "::ffff:127.0.0.1");
        rig.dns.add("3.0.0.127.in-addr.arpa", Type.PTR, "internal.test.");

        assertThat(data(rig.resolve("rebind.test", Type.A))).containsExactly("203.0.113.7");
        assertThat(data(rig.resolve("rebind.test", Type.AAAA))).isEmpty();
        assertThat(rig.denied()).containsExactly("dns rebind.test closed_range");
        assertThat(data(rig.resolve("3.0.0.127.in-addr.arpa", Type.PTR))).isEmpty();
    }

    @Test
    void answersServiceBindingsWithNothing() throws IOException {
        rig.start(allowing("one.test"));
        rig.dns.add("one.test", Type.HTTPS, "1 . ipv4hint=203.0.113.9");
        Message response = rig.resolve("one.test", Type.HTTPS);
        assertThat(response.getRcode()).isEqualTo(Rcode.NOERROR);
        assertThat(data(response)).isEmpty();
    }

    @Test
    void repliesOnlyOnceTheAddressIsOpenAndBoundsWhatWaits() throws Exception {
        rig.limits = new Limits(8, 1, Limits.STANDARD.greeting(), Limits.STANDARD.silence());
        rig.start(allowing("one.test"));
        rig.firewallTurns.drainPermits();
        CompletableFuture<Message> first =
                rig.resolver().sendAsync(Rig.query("one.test", Type.A)).toCompletableFuture();
        await().until(rig.firewallTurns::hasQueuedThreads);

        assertThat(rig.resolve("one.test", Type.A).getRcode()).isEqualTo(Rcode.REFUSED);
        assertThat(first).isNotDone();

        rig.firewallTurns.release();
        assertThat(data(first.get())).containsExactly("127.0.0.1");
    }

    @Test
    void refusesQueriesBeyondItsRate() throws IOException {
        rig.start(allowing());
        String query = new String(Rig.query("two.test", Type.A).toWire(), ISO_8859_1);
        Wire guest = rig.connect(rig.listeners.resolverTcp());
        List<Integer> rcodes = new ArrayList<>();
        while (!rcodes.contains(Rcode.REFUSED) && rcodes.size() < 20_000) {
            guest.send(("\0" + (char) query.length() + query).repeat(100));
            for (int count = 0; count < 100; count++) {
                rcodes.add(new Message(guest.read(guest.read(2).charAt(1)).getBytes(ISO_8859_1)).getRcode());
            }
        }
        assertThat(rcodes.indexOf(Rcode.REFUSED)).isGreaterThanOrEqualTo(1000);
    }

    @Test
    void givesNoAddressThatItCouldNotOpen() throws IOException {
        rig.start(allowing("one.test"));
        rig.firewallFails = true;
        assertThat(rig.resolve("one.test", Type.A).getRcode()).isEqualTo(Rcode.SERVFAIL);
    }

    @Test
    void failsOnALoopOfAliases() throws IOException {
        rig.start(allowing("*"));
        rig.dns.add("loop.test", Type.CNAME, "loop.test.");
        assertThat(rig.resolve("loop.test", Type.A).getRcode()).isEqualTo(Rcode.SERVFAIL);
        assertThat(rig.resolve("missing.test", Type.A).getRcode()).isEqualTo(Rcode.NXDOMAIN);
    }

    @Test
    void failsOnAHostWithoutNameServers() throws IOException {
        rig.hostHasDns = false;
        rig.start(allowing("one.test"));
        assertThat(rig.resolve("one.test", Type.A).getRcode()).isEqualTo(Rcode.SERVFAIL);
    }

    @Test
    void truncatesADatagramAndGivesTheWholeOverTcp() throws IOException {
        rig.start(allowing("one.test"));
        for (String letter : List.of("a", "b", "c")) {
            rig.dns.add("one.test", Type.TXT, letter.repeat(250));
        }
        SimpleResolver resolver = rig.resolver();
        resolver.setEDNS(null);
        resolver.setIgnoreTruncation(true);
        assertThat(resolver.send(Rig.query("one.test", Type.TXT)).getHeader().getFlag(Flags.TC))
                .isTrue();

        resolver.setPort(rig.listeners.resolverTcp().socket().getLocalPort());
        resolver.setTCP(true);
        assertThat(data(resolver.send(Rig.query("one.test", Type.TXT)))).hasSize(3);
    }

    @Test
    void outlivesGarbageAndFollowsALiveUpdate() throws IOException {
        rig.start(allowing());
        try (DatagramSocket socket = new DatagramSocket()) {
            socket.send(new DatagramPacket(
                    new byte[] {1, 2, 3}, 3, rig.listeners.resolverUdp().getLocalAddress()));
        }
        assertThat(rig.connect(rig.listeners.resolverTcp()).send("\0\3abc").readToEnd())
                .isEmpty();
        assertThat(rig.resolve("one.test", Type.A).getRcode()).isEqualTo(Rcode.NXDOMAIN);

        rig.gateway.update(allowing("one.test").build());
        assertThat(data(rig.resolve("one.test", Type.A))).containsExactly("127.0.0.1");
    }

    private static List<String> data(Message response) {
        return response.getSection(Section.ANSWER).stream()
                .map(Record::rdataToString)
                .toList();
    }
}
