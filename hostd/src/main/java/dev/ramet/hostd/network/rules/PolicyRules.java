package dev.ramet.hostd.network.rules;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import dev.ramet.proto.egress.ClosedRanges;
import dev.ramet.proto.egress.EgressRule;
import dev.ramet.proto.egress.Ports;
import inet.ipaddr.IPAddressNetwork.IPAddressGenerator;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * The table of a slot that gives each packet a {@link Verdict}. A connection is judged once under each policy, by its
 * original destination, and then carries that policy's mark. So it outlasts the answer that opened its address, but
 * not a change that forbids it.
 */
public final class PolicyRules {
    private static final String TABLE = "verdicts";
    private static final Ports DNS = new Ports(Layout.RESOLVER_PORT, Layout.RESOLVER_PORT);
    private static final String ADMIT = " goto admit";
    private static final String CLOSED = " meta mark set " + Verdict.CLOSED_RANGE.mark() + " accept";
    private static final String NOT_ALLOWED = "meta mark set " + Verdict.NOT_ALLOWED.mark() + " accept";

    /** What the host and its operator add to every sandbox's policy. */
    public record Surroundings(ClosedRanges closed, Collection<InetAddress> hostAddresses, boolean upstreamProxy) {}

    /** The addresses of one family that have been answered for the names with these ports. */
    private record AnswerSet(Family family, Ports ports) {
        String name() {
            return "answered_" + family.keyword + "_" + ports.first() + "_" + ports.last();
        }
    }

    private final NetworkPolicy policy;
    private final Surroundings surroundings;
    private final List<AnswerSet> answerSets;
    private final String chains;
    private final String digest;

    public PolicyRules(NetworkPolicy policy, Surroundings surroundings) {
        this.policy = policy;
        this.surroundings = surroundings;
        this.answerSets = policy.rules().stream()
                .filter(EgressRule::isDomain)
                .map(EgressRule::ports)
                .distinct()
                .flatMap(ports -> Stream.of(Family.values()).map(family -> new AnswerSet(family, ports)))
                .toList();
        this.chains = ranges() + judge();
        this.digest = Hashing.sha256()
                .hashString(chains + proxying() + policy.rules(), UTF_8)
                .toString();
    }

    /** The same for two policies that let the same traffic through. */
    public String digest() {
        return digest;
    }

    public boolean dependsOnAnswers() {
        return !answerSets.isEmpty();
    }

    public String render(Collection<Answer> answers) {
        // Never zero, which is the mark of a connection that has not been judged.
        long mark = Long.parseLong(digest, 0, 8, 16) | 1;
        StringBuilder body = new StringBuilder();
        List<String> answered = new ArrayList<>();
        for (AnswerSet set : answerSets) {
            Map<String, Long> seconds = secondsByAddress(set, answers);
            body.append(declaration(set, seconds));
            answered.add(on(set.ports(), to(set.family(), "@" + set.name()) + ADMIT));
            if (!seconds.isEmpty()) {
                String addresses = to(set.family(), Script.setOf(seconds.keySet()));
                answered.add(on(set.ports(), "ct state established " + addresses + ADMIT));
            }
        }
        answered.add(NOT_ALLOWED);
        List<String> admit =
                new ArrayList<>(List.of("ct mark set " + mark + " meta mark set " + Verdict.ADMITTED.mark()));
        admit.addAll(proxying());
        admit.add("accept");
        body.append(Script.block("chain admit", admit))
                .append(Script.block("chain answered", answered))
                .append(chains)
                .append(entry(mark));
        return Script.replaceTable(TABLE, body.toString());
    }

    /** Opens more addresses in a table that {@link #render} made. Adding an element again would not renew it. */
    public String renderAdditions(Collection<Answer> answers) {
        StringBuilder script = new StringBuilder();
        for (AnswerSet set : answerSets) {
            secondsByAddress(set, answers).forEach((address, seconds) -> {
                String element = "element inet " + TABLE + " " + set.name() + " { " + address;
                script.append(
                        "add %s }\ndelete %s }\nadd %s timeout %ds }\n".formatted(element, element, element, seconds));
            });
        }
        return script.toString();
    }

    private static String entry(long mark) {
        return Script.block(
                "chain entry",
                List.of(
                        "type filter hook prerouting priority mangle;",
                        "iifname \"" + Layout.UPLINK + "\" ct direction original drop",
                        "ct state established,related ct mark %d meta mark set %d accept"
                                .formatted(mark, Verdict.ADMITTED.mark()),
                        "ct state new,established goto judge"));
    }

    private String judge() {
        String gateway = to(Family.IPV4, Layout.GATEWAY_IPV4);
        List<String> rules = new ArrayList<>();
        rules.add(on(DNS, gateway + ADMIT));
        rules.add(gateway + " " + onTcp(Layout.RELAY_PORT) + ADMIT);
        rules.add(to(Family.IPV4, "{ 192.0.0.0/24, " + Layout.SLOTS_IPV4 + " }") + CLOSED);
        rules.add(to(Family.IPV6, "fdca:7a3e:7::/48") + CLOSED);
        rules.add("jump ranges");
        if (policy.settings().getOpen()) {
            rules.add("meta l4proto { tcp, udp, icmp, ipv6-icmp }" + ADMIT);
        }
        List<EgressRule> ranges =
                policy.rules().stream().filter(rule -> !rule.isDomain()).toList();
        // Another resolver would carry any name out, so only a rule that names its address and port allows one.
        ranges.stream().filter(rule -> rule.ports().equals(DNS)).forEach(rule -> rules.add(matching(rule, ADMIT)));
        rules.add(on(DNS, NOT_ALLOWED));
        ranges.stream().filter(rule -> !rule.ports().equals(DNS)).forEach(rule -> rules.add(matching(rule, ADMIT)));
        rules.add("goto answered");
        return Script.block("chain judge", rules);
    }

    /** Returns for a destination that counts as public. The host itself opens only on ports that are named. */
    private String ranges() {
        ClosedRanges closed = surroundings.closed();
        List<String> rules = new ArrayList<>();
        closed.opened().stream().filter(HostRules::opensHost).forEach(range -> rules.add(matching(range, " return")));
        toHost().forEach(host -> rules.add(host + CLOSED));
        closed.opened().stream()
                .filter(range -> !HostRules.opensHost(range))
                .forEach(range -> rules.add(to(Family.of(range), range.target()) + " return"));
        rules.add(to(Family.IPV4, targets(closed.ipv4())) + CLOSED);
        rules.add(to(Family.IPV6, targets(closed.ipv6())) + CLOSED);
        return Script.block("chain ranges", rules);
    }

    /** The proxy never dials the host. */
    private List<String> proxying() {
        List<Integer> ports = surroundings.upstreamProxy()
                ? List.of(80, 443)
                : policy.settings().getSecretsCount() > 0 ? List.of(443) : List.of();
        if (ports.isEmpty()) {
            return List.of();
        }
        return Stream.concat(
                        toHost().stream().map(host -> host + " accept"),
                        ports.stream().map(port -> onTcp(port) + " meta mark set " + Verdict.PROXIED.mark()))
                .toList();
    }

    private List<String> toHost() {
        List<String> matches = new ArrayList<>();
        for (Family family : Family.values()) {
            List<String> addresses = surroundings.hostAddresses().stream()
                    .filter(address -> Family.of(address) == family)
                    .map(PolicyRules::text)
                    .distinct()
                    .sorted()
                    .toList();
            if (!addresses.isEmpty()) {
                matches.add(to(family, Script.setOf(addresses)));
            }
        }
        return matches;
    }

    private Map<String, Long> secondsByAddress(AnswerSet set, Collection<Answer> answers) {
        Map<String, Long> seconds = new TreeMap<>();
        for (Answer answer : answers) {
            if (Family.of(answer.address()) == set.family()
                    && policy.portsFor(answer.name()).anyMatch(set.ports()::equals)) {
                seconds.merge(text(answer.address()), answer.openFor().toSeconds(), Math::max);
            }
        }
        return seconds;
    }

    private static String declaration(AnswerSet set, Map<String, Long> seconds) {
        List<String> lines =
                new ArrayList<>(List.of("type " + set.family().addressType + "; flags timeout; gc-interval 1m;"));
        List<String> elements = seconds.entrySet().stream()
                .filter(entry -> entry.getValue() > 0)
                .map(entry -> entry.getKey() + " timeout " + entry.getValue() + "s")
                .toList();
        if (!elements.isEmpty()) {
            lines.add("elements = " + Script.setOf(elements));
        }
        return Script.block("set " + set.name(), lines);
    }

    private static String matching(EgressRule range, String action) {
        return on(range.ports(), to(Family.of(range), range.target()) + action);
    }

    private static String to(Family family, String addresses) {
        return "ct original " + family.keyword + " daddr " + addresses;
    }

    /** Two rules, since nft knows that this field is a port only when it knows the protocol. */
    private static String on(Ports ports, String rest) {
        String match = " ct original proto-dst " + ports + " " + rest;
        return "meta l4proto tcp" + match + "\nmeta l4proto udp" + match;
    }

    private static String onTcp(int port) {
        return "meta l4proto tcp ct original proto-dst " + port;
    }

    private static String targets(List<EgressRule> ranges) {
        return Script.setOf(ranges.stream().map(EgressRule::target).toList());
    }

    /** Without the name or the zone that an InetAddress may carry. */
    private static String text(InetAddress address) {
        return new IPAddressGenerator().from(address.getAddress()).toCanonicalString();
    }
}
