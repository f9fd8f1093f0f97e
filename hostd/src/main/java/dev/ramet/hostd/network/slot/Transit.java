package dev.ramet.hostd.network.slot;

import inet.ipaddr.IPAddress;
import inet.ipaddr.IPAddressString;
import java.io.IOException;
import java.util.List;

/** The two IPv4 addresses of the link between the host and the hub. */
record Transit(String hostAddress, String hubAddress) {
    /** The range for benchmarks, and in case a VPN has taken all of it, a reserved one. */
    private static final List<String> RANGES = List.of("198.19.0.0", "198.18.0.0", "240.1.0.0");

    private static final int PAIRS_PER_RANGE = 1 << 14;
    private static final int ADDRESSES_PER_PAIR = 4;
    private static final int TRIES_PER_RANGE = 256;

    /** A wider route stands for the default one, as those of a VPN do. */
    private static final int SHORTEST_CLASHING_PREFIX = 4;

    /** @param routes the destinations of the host's routes, as `ip route` prints them */
    static Transit choose(String instance, List<String> routes) throws IOException {
        List<IPAddress> taken = routes.stream()
                .filter(route -> !route.equals("default"))
                .map(route -> new IPAddressString(route).getAddress())
                .filter(route -> !route.isPrefixed() || route.getNetworkPrefixLength() >= SHORTEST_CLASHING_PREFIX)
                .toList();
        for (String range : RANGES) {
            for (int tries = 0; tries < TRIES_PER_RANGE; tries++) {
                long pair = Math.floorMod(instance.hashCode() + tries, PAIRS_PER_RANGE);
                IPAddress host = new IPAddressString(range).getAddress().increment(pair * ADDRESSES_PER_PAIR + 1);
                IPAddress hub = host.increment(1);
                if (taken.stream().noneMatch(route -> route.contains(host) || route.contains(hub))) {
                    return new Transit(host.toCanonicalString(), hub.toCanonicalString());
                }
            }
        }
        throw new IOException("the host's routes leave no addresses for Ramet's link in " + RANGES);
    }
}
