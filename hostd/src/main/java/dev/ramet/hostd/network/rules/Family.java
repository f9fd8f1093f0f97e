package dev.ramet.hostd.network.rules;

import dev.ramet.proto.egress.EgressRule;
import java.net.Inet4Address;
import java.net.InetAddress;

/** An address family, in nft's words. */
enum Family {
    IPV4("ip", "ipv4_addr"),
    IPV6("ip6", "ipv6_addr");

    final String keyword;
    final String addressType;

    Family(String keyword, String addressType) {
        this.keyword = keyword;
        this.addressType = addressType;
    }

    static Family of(InetAddress address) {
        return address instanceof Inet4Address ? IPV4 : IPV6;
    }

    static Family of(EgressRule range) {
        return range.range().orElseThrow().isIPv4() ? IPV4 : IPV6;
    }
}
