package dev.ramet.hostd.network.rules;

import java.util.ArrayList;
import java.util.List;

/**
 * The table of a slot that no policy changes. It checks the guest's source address and rates, carries out the policy
 * table's verdicts, and counts refusals. A packet without a verdict goes nowhere.
 */
public final class GuardRules {
    public static final String TABLE = "guard";

    private static final int PACKETS_PER_SECOND = 100_000;
    private static final int RESOLVER_PACKETS_PER_SECOND = 1000;
    private static final int CONNECTIONS_PER_SECOND = 250;
    private static final int CONNECTION_BURST = 2000;
    private static final int DENIALS_PER_SET = 256;
    private static final long BYTES_PER_MBIT = 125_000;

    private static final String PASSES = "meta mark " + Verdict.ADMITTED.mark() + "-" + Verdict.PROXIED.mark();
    private static final String REFUSED = "meta mark " + Verdict.NOT_ALLOWED.mark() + "-" + Verdict.CLOSED_RANGE.mark();
    private static final String FROM_GUEST = "iifname \"" + Layout.TAP + "\"";
    private static final String TO_GUEST = "oifname \"" + Layout.TAP + "\"";

    /** Each other source would take an entry in the neighbour table that all namespaces share. */
    private static final String NEIGHBOUR_DISCOVERY = "%s icmpv6 type nd-neighbor-solicit ip6 saddr { %s, %s } accept"
            .formatted(FROM_GUEST, Layout.GUEST_IPV6, Layout.GUEST_LINK_LOCAL);

    private GuardRules() {}

    /** Caps the bandwidth in each direction, unless {@code mbit} is zero. */
    public static String render(int mbit) {
        List<String> cap =
                mbit == 0 ? List.of() : List.of("limit rate over " + mbit * BYTES_PER_MBIT + " bytes/second drop");
        return Script.replaceTable(
                TABLE, denialSets() + Script.REFUSE + source(cap) + deny() + enforce() + paths(cap) + translation());
    }

    private static String denialSets() {
        String set = "set %s { type %s; flags dynamic, timeout; timeout 1h; gc-interval 1m; size %d; }\n";
        StringBuilder sets = new StringBuilder();
        for (Family family : Family.values()) {
            String key = "mark . " + family.addressType + " . inet_proto";
            sets.append(set.formatted("denied_ports_" + family.keyword, key + " . inet_service", DENIALS_PER_SET));
            sets.append(set.formatted("denied_" + family.keyword, key, DENIALS_PER_SET));
        }
        return sets.toString();
    }

    /** A packet that died on the way could end a connection in the hub's count and leave it in the host's table. */
    private static String source(List<String> cap) {
        List<String> rules = new ArrayList<>();
        rules.add("type filter hook prerouting priority raw; policy drop;");
        rules.add("iifname \"" + Layout.UPLINK + "\" accept");
        rules.add("limit rate over " + PACKETS_PER_SECOND + "/second burst " + PACKETS_PER_SECOND + " packets drop");
        rules.addAll(cap);
        rules.add("ip daddr %s meta l4proto { tcp, udp } th dport %d limit rate over %d/second burst %d packets drop"
                .formatted(
                        Layout.GATEWAY_IPV4,
                        Layout.RESOLVER_PORT,
                        RESOLVER_PACKETS_PER_SECOND,
                        RESOLVER_PACKETS_PER_SECOND));
        rules.add(NEIGHBOUR_DISCOVERY);
        rules.add("ip saddr " + Layout.GUEST_IPV4 + " ip ttl > 3 accept");
        rules.add("ip6 saddr " + Layout.GUEST_IPV6 + " ip6 hoplimit > 3 accept");
        return Script.block("chain source", rules);
    }

    /** A full set ends only its own rule, so the packet is refused all the same. */
    private static String deny() {
        List<String> rules = new ArrayList<>();
        for (Family family : Family.values()) {
            String key = "meta mark . " + family.keyword + " daddr . meta l4proto";
            rules.add("meta l4proto { tcp, udp } update @denied_ports_%s { %s . th dport counter }"
                    .formatted(family.keyword, key));
            rules.add("meta l4proto != { tcp, udp } update @denied_%s { %s counter }".formatted(family.keyword, key));
        }
        rules.add("goto refuse");
        return Script.block("chain deny", rules);
    }

    /** The segments of a connection that a fork's parent opened are invalid here. */
    private static String enforce() {
        return Script.block(
                "chain enforce",
                List.of(
                        "type filter hook prerouting priority mangle + 10; policy drop;",
                        "%s ct status & confirmed == 0 limit rate over %d/second burst %d packets drop"
                                .formatted(PASSES, CONNECTIONS_PER_SECOND, CONNECTION_BURST),
                        PASSES + " accept",
                        REFUSED + " " + FROM_GUEST + " goto deny",
                        REFUSED + " goto refuse",
                        NEIGHBOUR_DISCOVERY,
                        FROM_GUEST + " ct state invalid meta l4proto tcp reject with tcp reset"));
    }

    /** The VMM runs in this namespace too, and its own sockets must get nowhere. */
    private static String paths(List<String> cap) {
        List<String> leaving = new ArrayList<>(List.of("type filter hook postrouting priority filter;"));
        cap.forEach(limit -> leaving.add(TO_GUEST + " " + limit));
        return Script.block(
                        "chain input",
                        List.of(
                                "type filter hook input priority filter; policy drop;",
                                PASSES + " accept",
                                NEIGHBOUR_DISCOVERY))
                + Script.block(
                        "chain forward",
                        List.of("type filter hook forward priority filter; policy drop;", PASSES + " accept"))
                + Script.block(
                        "chain output",
                        List.of(
                                "type filter hook output priority filter; policy drop;",
                                // The kernel's multicast reports would wake every new fork.
                                "ip6 daddr ff00::/8 drop",
                                TO_GUEST + " accept",
                                "ct state related accept"))
                + (cap.isEmpty() ? "" : Script.block("chain leave", leaving));
    }

    private static String translation() {
        String proxied = "meta mark " + Verdict.PROXIED.mark() + " meta l4proto tcp";
        return Script.block(
                        "chain to_proxy",
                        List.of(
                                "type nat hook prerouting priority dstnat;",
                                "%s dnat ip to %s:%d".formatted(proxied, Layout.GATEWAY_IPV4, Layout.PROXY_PORT),
                                "%s dnat ip6 to [%s]:%d".formatted(proxied, Layout.GATEWAY_IPV6, Layout.PROXY_PORT)))
                + Script.MASQUERADE_UPLINK;
    }
}
