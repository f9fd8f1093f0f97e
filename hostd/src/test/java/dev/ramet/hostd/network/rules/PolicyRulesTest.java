package dev.ramet.hostd.network.rules;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ramet.hostd.failure.HostException;
import dev.ramet.proto.egress.ClosedRanges;
import dev.ramet.proto.host.ApiAccess;
import dev.ramet.proto.host.InjectedSecret;
import dev.ramet.proto.host.NetworkSettings;
import java.net.InetAddress;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PolicyRulesTest {
    private static final InetAddress HOST = InetAddress.ofLiteral("198.51.100.2");
    private static final InetAddress SITE = InetAddress.ofLiteral("203.0.113.1");
    private static final String CLOSED = "meta mark set " + Verdict.CLOSED_RANGE.mark();
    private static final String PROXIED = "meta mark set " + Verdict.PROXIED.mark();

    @Test
    void closedRangesComeBeforeAnythingThatAPolicyAllows() {
        for (NetworkSettings.Builder settings : List.of(open(), allowing("169.254.0.0/16", "::/0", "*"))) {
            String script = rules(settings, "").render(List.of());

            assertThat(chain(script, "ranges"))
                    .noneMatch(rule -> rule.endsWith("return"))
                    .anyMatch(rule -> rule.contains("169.254.0.0/16") && rule.contains(CLOSED))
                    .anyMatch(rule -> rule.contains("8000::/1") && rule.contains(CLOSED))
                    .anyMatch(rule -> rule.contains("198.51.100.2") && rule.contains(CLOSED));
            assertThat(chain(script, "judge").stream().takeWhile(rule -> !rule.equals("jump ranges")))
                    .filteredOn(rule -> !rule.contains(CLOSED))
                    .isNotEmpty()
                    .allMatch(rule -> rule.contains("daddr 192.0.0.1 "));
        }
    }

    @Test
    void theOperatorOpensTheHostOnlyByPortAndNeverTheSlots() {
        String script = rules(open(), "0.0.0.0/0,198.51.100.2:3141").render(List.of());

        assertThat(chain(script, "ranges"))
                .containsSubsequence(
                        "meta l4proto tcp ct original proto-dst 3141 ct original ip daddr 198.51.100.2 return",
                        "ct original ip daddr { 198.51.100.2 } " + CLOSED + " accept",
                        "ct original ip daddr 0.0.0.0/0 return");
        assertThat(chain(script, "judge"))
                .containsSubsequence(
                        "ct original ip daddr { 192.0.0.0/24, 240.0.0.0/16 } " + CLOSED + " accept", "jump ranges");
    }

    @ParameterizedTest
    @ValueSource(strings = {"203.0.113.1 accept", "a.test; flush ruleset", "a.test\n}", "a.test:80 }", "$x", "@set"})
    void textThatIsNoRuleIsRefused(String text) {
        InjectedSecret secret = InjectedSecret.newBuilder().addHosts(text).build();
        for (NetworkSettings.Builder settings : List.of(allowing(text), open().addSecrets(secret))) {
            assertThatThrownBy(() -> NetworkPolicy.of(settings.build()))
                    .isInstanceOfSatisfying(
                            HostException.class, e -> assertThat(e.kind()).isEqualTo(HostException.Kind.INVALID));
        }
    }

    @Test
    void aListThatIsTooLongIsRefused() {
        NetworkSettings settings =
                allowing().addAllAllow(Collections.nCopies(257, "a.test")).build();

        assertThatThrownBy(() -> NetworkPolicy.of(settings)).hasMessageContaining("at most 256");
    }

    @Test
    void noNameReachesTheScript() throws Exception {
        String name = "x }; flush ruleset #.one.test";
        List<Answer> answers =
                List.of(new Answer(name, InetAddress.getByAddress(name, SITE.getAddress()), Duration.ofMinutes(1)));
        PolicyRules rules = rules(allowing("*.one.test"), "");

        for (String script : List.of(rules.render(answers), rules.renderAdditions(answers))) {
            assertThat(script).contains("203.0.113.1 timeout 60s").doesNotContain("flush", "one.test");
        }
    }

    @Test
    void anAnswerOpensOnlyThePortsOfItsOwnName() {
        PolicyRules rules = rules(allowing("one.test:443", "two.test:80"), "");

        assertThat(rules.renderAdditions(List.of(new Answer("one.test", SITE, Duration.ofMinutes(1)))))
                .contains("answered_ip_443_443")
                .doesNotContain("answered_ip_80_80");
        assertThat(rules.render(List.of(new Answer("three.test", SITE, Duration.ofMinutes(1)))))
                .doesNotContain("203.0.113.1");
    }

    @Test
    void anExpiredAnswerKeepsOnlyEstablishedConnections() {
        String script = rules(allowing("one.test"), "").render(List.of(new Answer("one.test", SITE, Duration.ZERO)));

        assertThat(script.lines().filter(line -> line.contains("203.0.113.1")))
                .isNotEmpty()
                .allMatch(line -> line.contains("ct state established"));
    }

    @Test
    void thePoolsTableServesEveryOpenPolicyWithoutSecrets() {
        String pooled = rules(open(), "").digest();

        assertThat(rules(open().setRevision(7).setApiAccess(ApiAccess.getDefaultInstance()), "")
                        .digest())
                .isEqualTo(pooled);
        assertThat(List.of(allowing(), allowing("one.test"), allowing("two.test"), withSecret(open())))
                .extracting(settings -> rules(settings, "").digest())
                .doesNotHaveDuplicates()
                .doesNotContain(pooled);
    }

    @Test
    void theProxyGetsHttpsWithSecretsAndHttpTooWithAnUpstreamProxy() {
        PolicyRules.Surroundings upstream = new PolicyRules.Surroundings(ClosedRanges.parse(""), List.of(HOST), true);

        assertThat(proxiedPorts(rules(open(), ""))).isEmpty();
        assertThat(proxiedPorts(rules(withSecret(allowing()), ""))).containsExactly("443");
        assertThat(proxiedPorts(new PolicyRules(NetworkPolicy.OPEN, upstream))).containsExactly("80", "443");
    }

    private static List<String> proxiedPorts(PolicyRules rules) {
        return chain(rules.render(List.of()), "admit").stream()
                .filter(rule -> rule.endsWith(PROXIED))
                .map(rule -> rule.replaceAll(".*proto-dst (\\d+).*", "$1"))
                .toList();
    }

    private static List<String> chain(String script, String name) {
        return script.lines()
                .map(String::strip)
                .dropWhile(line -> !line.equals("chain " + name + " {"))
                .skip(1)
                .takeWhile(line -> !line.equals("}"))
                .toList();
    }

    private static PolicyRules rules(NetworkSettings.Builder settings, String openRanges) {
        return new PolicyRules(
                NetworkPolicy.of(settings.build()),
                new PolicyRules.Surroundings(ClosedRanges.parse(openRanges), List.of(HOST), false));
    }

    private static NetworkSettings.Builder open() {
        return NetworkSettings.newBuilder().setOpen(true);
    }

    private static NetworkSettings.Builder allowing(String... rules) {
        return NetworkSettings.newBuilder().addAllAllow(List.of(rules));
    }

    private static NetworkSettings.Builder withSecret(NetworkSettings.Builder settings) {
        return settings.addSecrets(InjectedSecret.newBuilder().addHosts("api.one.test"));
    }
}
