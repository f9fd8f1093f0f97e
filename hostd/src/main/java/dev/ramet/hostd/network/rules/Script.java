package dev.ramet.hostd.network.rules;

import java.util.Collection;

/** Pieces of nft's language that several tables use. */
final class Script {
    /** Fails the sender at once, where a drop would leave it to time out. */
    static final String REFUSE = """
        chain refuse {
            meta l4proto tcp reject with tcp reset
            reject with icmpx type admin-prohibited
        }
        """;

    static final String MASQUERADE_UPLINK = """
        chain translate {
            type nat hook postrouting priority srcnat;
            oifname "%s" masquerade
        }
        """.formatted(Layout.UPLINK);

    private Script() {}

    /** Replaces a table in one transaction, whether or not it exists. */
    static String replaceTable(String name, String body) {
        return deleteTable(name) + "table inet " + name + " {\n" + body.indent(4) + "}\n";
    }

    static String deleteTable(String name) {
        return "add table inet " + name + "\ndelete table inet " + name + "\n";
    }

    static String block(String header, Collection<String> lines) {
        return header + " {\n" + String.join("\n", lines).indent(4) + "}\n";
    }

    static String setOf(Collection<String> elements) {
        return "{ " + String.join(", ", elements) + " }";
    }
}
