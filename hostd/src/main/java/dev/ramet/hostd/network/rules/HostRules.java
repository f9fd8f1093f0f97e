package dev.ramet.hostd.network.rules;

import dev.ramet.proto.egress.EgressRule;
import dev.ramet.proto.egress.Ports;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** One server's table on the host. But for {@link #ONLY_RAMET_CHAIN}, it touches only the packets of its own link. */
public record HostRules(String instance) {
    /** Exists while IPv4 forwarding is on only because a Ramet server needs it. */
    public static final String ONLY_RAMET_CHAIN = "only_ramet";

    public static final String TABLE_PREFIX = Layout.HOST_PREFIX + "_";

    public static final Duration IDLE_CONNECTION_LIFE = Duration.ofHours(1);

    private static final String ANY_LINK = "\"" + Layout.HOST_PREFIX + "*\"";

    public String link() {
        return Layout.HOST_PREFIX + instance;
    }

    public String table() {
        return TABLE_PREFIX + instance;
    }

    /** An operator who opens the host's whole network hardly means its every service too. */
    static boolean opensHost(EgressRule opened) {
        return !opened.ports().equals(Ports.ALL);
    }

    public String render(List<EgressRule> opened, int hostdPort, boolean onlyRamet) {
        String link = "\"" + link() + "\"";
        List<String> forward = List.of(
                "type filter hook forward priority filter;",
                "iifname " + link + " oifname " + ANY_LINK + " goto refuse",
                "oifname " + link + " ct state != { established, related } drop",
                "iifname " + link + " ct state invalid drop",
                // The uplink's packets may be smaller than the guest's.
                "iifname " + link + " tcp flags & syn == syn tcp option maxseg size set rt mtu",
                "oifname " + link + " tcp flags & syn == syn tcp option maxseg size set rt mtu");
        List<String> translate =
                List.of("type nat hook postrouting priority srcnat;", "iifname " + link + " masquerade");
        List<String> others = List.of(
                "type filter hook forward priority filter;",
                "meta nfproto ipv4 iifname != " + ANY_LINK + " oifname != " + ANY_LINK + " drop");
        return Script.replaceTable(
                table(),
                Script.REFUSE
                        + arrive(link, opened, hostdPort)
                        + Script.block("chain forward", forward)
                        + Script.block("chain translate", translate)
                        + (onlyRamet ? Script.block("chain " + ONLY_RAMET_CHAIN, others) : ""));
    }

    /** Asks the routing table, which knows every address at every moment, and before a port is sent to a container. */
    private static String arrive(String link, List<EgressRule> opened, int hostdPort) {
        List<String> rules = new ArrayList<>();
        rules.add("type filter hook prerouting priority mangle;");
        rules.add("iifname != " + link + " accept");
        rules.add("fib daddr type unicast accept");
        rules.add("tcp dport " + hostdPort + " goto refuse");
        opened.stream()
                .filter(HostRules::opensHost)
                .forEach(range -> rules.add("%s daddr %s meta l4proto { tcp, udp } th dport %s accept"
                        .formatted(Family.of(range).keyword, range.target(), range.ports())));
        rules.add("goto refuse");
        return Script.block("chain arrive", rules);
    }

    /** Adds to the table. A sandbox that ends closes no connection, and the kernel would keep each for five days. */
    public String renderIdleTimeouts() {
        StringBuilder objects = new StringBuilder();
        List<String> rules = new ArrayList<>(List.of("type filter hook prerouting priority mangle + 1;"));
        for (Family family : Family.values()) {
            objects.append("ct timeout idle_%1$s { protocol tcp; l3proto %1$s; policy = { established: %2$d }; }\n"
                    .formatted(family.keyword, IDLE_CONNECTION_LIFE.toSeconds()));
            rules.add("iifname \"%1$s\" meta protocol %2$s meta l4proto tcp ct state new ct timeout set \"idle_%2$s\""
                    .formatted(link(), family.keyword));
        }
        return Script.block("table inet " + table(), List.of(objects + Script.block("chain expire", rules)));
    }

    public String renderRemoval() {
        return Script.deleteTable(table());
    }
}
