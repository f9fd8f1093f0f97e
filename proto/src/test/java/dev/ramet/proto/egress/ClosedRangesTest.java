package dev.ramet.proto.egress;

import static java.net.InetAddress.ofLiteral;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.net.InetSocketAddress;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Classifies addresses, and sends nothing. */
class ClosedRangesTest {
    private final ClosedRanges standard = ClosedRanges.parse("");

    @ParameterizedTest
    @ValueSource(
            strings = {
                "0.0.0.0", "10.1.2.3", "100.127.0.1", "127.0.0.53", "169.254.1.1", "172.31.255.255", "192.0.0.1",
                        "192.168.0.1", "224.0.0.1", "255.255.255.255",
                "::", "::1", "::ffff:10.0.0.1", "::10.0.0.1", "64:ff9b::10.0.0.1", "2002:a00:1::1", "2001::1",
                        "fd00::1", "fe80::1", "ff02::1"
            })
    void closes(String address) {
        assertThat(standard.isClosed(ofLiteral(address))).isTrue();
        assertThat(standard.mayDial(at(address, 443))).isFalse();
    }

    @ParameterizedTest
    @ValueSource(strings = {"203.0.113.7", "198.51.100.7", "2001:db8::7", "64:ff9b::203.0.113.7"})
    void leavesOpen(String address) {
        assertThat(standard.isClosed(ofLiteral(address))).isFalse();
        assertThat(standard.mayDial(at(address, 443))).isTrue();
    }

    @Test
    void theOperatorOpensARangeOnItsPorts() {
        ClosedRanges ranges = ClosedRanges.parse("10.1.0.0/16:443, fd00::/16");
        assertThat(ranges.isClosed(ofLiteral("10.1.2.3"))).isFalse();
        assertThat(ranges.mayDial(at("10.1.2.3", 443))).isTrue();
        assertThat(ranges.mayDial(at("10.1.2.3", 80))).isFalse();
        assertThat(ranges.mayDial(at("10.2.0.1", 443))).isFalse();
        assertThat(ranges.mayDial(at("fd00::1", 80))).isTrue();
    }

    @ParameterizedTest
    @ValueSource(strings = {"127.0.0.1", "0.0.0.0", "::1", "192.0.0.1", "fdca:7a3e:7::1", "10.9.0.2"})
    void nothingOpensTheHostOrTheLinksToGuests(String address) {
        assertThat(ClosedRanges.parse("0.0.0.0/0,::/0", "10.9.0.0/16").mayDial(at(address, 443)))
                .isFalse();
    }

    @Test
    void aNameIsNoRange() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> ClosedRanges.parse("mirror.test"))
                .withMessageContaining("'mirror.test' cannot be an open range");
    }

    private static InetSocketAddress at(String address, int port) {
        return new InetSocketAddress(ofLiteral(address), port);
    }
}
