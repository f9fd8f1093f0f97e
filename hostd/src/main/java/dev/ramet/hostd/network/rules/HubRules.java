package dev.ramet.hostd.network.rules;

import java.util.ArrayList;
import java.util.List;

/** The hub's table. Slots reach the host's link and never each other, and each has a bounded number of connections. */
public final class HubRules {
    private static final int CONNECTIONS_PER_FAMILY = 2048;

    private HubRules() {}

    public static String render(boolean ipv6) {
        String uplink = "\"" + Layout.UPLINK + "\"";
        StringBuilder sets = new StringBuilder();
        List<String> forward = new ArrayList<>();
        forward.add("type filter hook forward priority filter; policy drop;");
        // The slot is gone. A reset frees the connection in the host's table.
        forward.add("iifname " + uplink + " oifname " + uplink + " goto refuse");
        forward.add("ct state established,related accept");
        forward.add("ct state invalid drop");
        forward.add("oifname != " + uplink + " goto refuse");
        for (Family family : Family.values()) {
            String set = "connections_" + family.keyword;
            sets.append("set %s { type %s; flags dynamic; size 65535; }\n".formatted(set, family.addressType));
            forward.add("add @%s { %s saddr ct count over %d } goto refuse"
                    .formatted(set, family.keyword, CONNECTIONS_PER_FAMILY));
        }
        forward.add("accept");
        List<String> arrive = new ArrayList<>(List.of("type filter hook prerouting priority filter;"));
        if (!ipv6) {
            arrive.add("meta nfproto ipv6 goto refuse");
        }
        return Script.replaceTable(
                "hub",
                sets
                        + Script.REFUSE
                        + Script.block("chain arrive", arrive)
                        + Script.block("chain input", List.of("type filter hook input priority filter; policy drop;"))
                        + Script.block("chain forward", forward)
                        + Script.MASQUERADE_UPLINK);
    }
}
