package dev.ramet.proto.egress;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.net.InetAddress;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class EgressRuleTest {
    @ParameterizedTest
    @CsvSource({
        "One.TEST., one.test",
        "*.one.test:443, *.one.test:443",
        "*, *",
        "*:80-90, *:80-90",
        "one.test:1-65535, one.test",
        "one.test:80-80, one.test:80",
        "b\u00fccher.test, xn--bcher-kva.test",
        "_acme.one.test, _acme.one.test",
        "203.0.113.7/32, 203.0.113.7",
        "203.0.113.0/24:22, 203.0.113.0/24:22",
        "0.0.0.0/0, 0.0.0.0/0",
        "::/0, ::/0",
        "2001:DB8:0::1, 2001:db8::1",
        "[2001:db8::1], 2001:db8::1",
        "[2001:db8::/32]:443, [2001:db8::/32]:443"
    })
    void hasACanonicalFormThatReadsBack(String text, String canonical) {
        assertThat(EgressRule.parse(text)).hasToString(canonical).isEqualTo(EgressRule.parse(canonical));
    }

    @ParameterizedTest
    @CsvSource({
        "https://user:hidden@one.test:8443/path?hidden, write 'one.test:8443'",
        "one.test/path, without a path",
        "203.0.113.7/24, write 203.0.113.0/24",
        "203.0.113.0/33, write a name without a path",
        "203.0.113.256, write a name without a path",
        "203.0.113.010, write a name or an address",
        "203.0.113, write a name or an address",
        "0x7f000001, write a name or an address",
        "2001:db8::/32:443, [2001:db8::/32]:443",
        "2001:db8::1%eth0, write a name without a path",
        "api.*.test, whole first label",
        "*one.test, whole first label",
        "one.test:0, 1 to 65535",
        "one.test:65536, 1 to 65535",
        "one.test:90-80, 1 to 65535",
        "one.test:, 1 to 65535",
        "one..test, write a name or an address",
        "one.test; accept, write a name or an address",
        "stra\u00dfe.test, xn-- form",
        "'', write a name or an address"
    })
    void refusesWithAdvice(String text, String advice) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> EgressRule.parse(text))
                .withMessageContaining(advice)
                .withMessageNotContaining("hidden");
    }

    @Test
    void aWildcardMatchesAtAnyDepthButNotTheApex() {
        EgressRule rule = EgressRule.parse("*.one.test");
        assertThat(rule.matches("a.one.test")).isTrue();
        assertThat(rule.matches("a.b.one.test")).isTrue();
        assertThat(rule.matches("one.test")).isFalse();
        assertThat(rule.matches("someone.test")).isFalse();
        assertThat(EgressRule.parse("one.test").matches("a.one.test")).isFalse();
    }

    @Test
    void aRangeHoldsOnlyItsOwnFamily() {
        EgressRule rule = EgressRule.parse("203.0.113.0/24");
        assertThat(rule.contains(InetAddress.ofLiteral("203.0.113.255"))).isTrue();
        assertThat(rule.contains(InetAddress.ofLiteral("198.51.100.1"))).isFalse();
        assertThat(EgressRule.parse("0.0.0.0/0").contains(InetAddress.ofLiteral("2001:db8::1")))
                .isFalse();
        assertThat(EgressRule.parse("*").contains(InetAddress.ofLiteral("203.0.113.1")))
                .isFalse();
    }

    @ParameterizedTest
    @ValueSource(strings = {"*", "one.test:443", "203.0.113.7"})
    void aSecretsHostIsANameWithoutAPort(String text) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> EgressRule.parseSecretHost(text))
                .withMessageContaining("cannot be a secret's host");
    }
}
