package dev.ramet.hostd.network.slot;

import dev.ramet.hostd.isolation.Programs;
import dev.ramet.hostd.network.rules.HostRules;
import dev.ramet.hostd.network.rules.Layout;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import tools.jackson.databind.JsonNode;

/** Reads the host's firewall, and changes nothing. It needs root. */
public final class HostFirewall {
    private static final Path LEGACY_TABLES = Path.of("/proc/net/ip_tables_names");
    private static final String IPTABLES_REMEDY =
            "`%1$s -I FORWARD -i ramet+ -j ACCEPT; %1$s -I FORWARD -o ramet+ -j ACCEPT`";

    private HostFirewall() {}

    public static void requirePrograms() throws IOException {
        Tools.nft();
        Tools.ip();
        Tools.nsenter();
    }

    /** A host on which nft does not work has no tables. */
    static boolean hasTable(String name) {
        try {
            Tools.HOST.nftTable("inet", name);
            return true;
        } catch (IOException e) {
            return false;
        }
    }

    /** The tables of the servers for which IPv4 forwarding was turned on. */
    static List<String> tablesThatLimitForwarding() throws IOException {
        return chains().stream()
                .filter(chain -> chain.path("name").asString().equals(HostRules.ONLY_RAMET_CHAIN))
                .map(chain -> chain.path("table").asString())
                .filter(table -> table.startsWith(HostRules.TABLE_PREFIX))
                .toList();
    }

    /** Says, with the remedy, which other firewall would drop the guests' traffic. One table cannot overrule another. */
    public static Optional<String> obstacle() throws IOException {
        for (JsonNode chain : chains()) {
            String family = chain.path("family").asString();
            String table = chain.path("table").asString();
            boolean carriesGuests =
                    family.equals("ip") || family.equals("inet") || (family.equals("ip6") && Hub.hostForwardsIpv6());
            boolean drops = chain.path("policy").asString("").equals("drop") || table.equals("firewalld");
            if (carriesGuests
                    && drops
                    && chain.path("hook").asString("").equals("forward")
                    && !Tools.HOST.nftTable(family, table).contains("\"" + Layout.HOST_PREFIX)) {
                return Optional.of(warning(
                        "the table " + family + " " + table,
                        remedy(family, table, chain.path("name").asString())));
            }
        }
        return legacyDrops()
                ? Optional.of(warning("iptables", IPTABLES_REMEDY.formatted("iptables-legacy")))
                : Optional.empty();
    }

    private static String warning(String firewall, String remedy) {
        return firewall + " drops forwarded packets, so sandboxes reach nothing; let Ramet's through with " + remedy;
    }

    private static String remedy(String family, String table, String chain) {
        if (table.equals("firewalld")) {
            return "`firewall-cmd --zone=trusted --add-interface=ramet+`";
        }
        if (chain.equals("FORWARD")) {
            return IPTABLES_REMEDY.formatted(family.equals("ip6") ? "ip6tables" : "iptables");
        }
        String insert = "insert rule " + family + " " + table + " " + chain;
        return "`nft '%s iifname \"ramet*\" accept; %s oifname \"ramet*\" accept'`".formatted(insert, insert);
    }

    private static boolean legacyDrops() throws IOException {
        Optional<Path> iptables = Programs.find("iptables-legacy");
        if (iptables.isEmpty()
                || !Files.exists(LEGACY_TABLES)
                || !Files.readAllLines(LEGACY_TABLES).contains("filter")) {
            return false;
        }
        String rules = Programs.output(List.of(iptables.get().toString(), "--wait", "-S"));
        return rules.contains("-P FORWARD DROP") && !rules.contains("-i " + Layout.HOST_PREFIX);
    }

    private static List<JsonNode> chains() throws IOException {
        return Tools.HOST.nftList("chains").findValues("chain");
    }
}
