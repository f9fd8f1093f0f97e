package dev.ramet.hostd.network.slot;

/** Lines for `ip -batch`, for either address family. Each is safe to repeat. */
final class Links {
    private Links() {}

    /** Without these a veth gets queues for every core, and udev may change its MAC. */
    static String vethEnd(String mac) {
        return "address " + mac + " numtxqueues 1 numrxqueues 1";
    }

    static String address(String link, String address) {
        return "address replace " + address + " dev " + link + (address.contains(":") ? " nodad\n" : "\n");
    }

    static String neighbour(String link, String address, String mac) {
        return "neighbour replace " + address + " lladdr " + mac + " dev " + link + " nud permanent\n";
    }

    static String routeToNeighbour(String link, String address, String mac) {
        return neighbour(link, address, mac) + "route replace " + address + " dev " + link + "\n";
    }

    static String defaultRoute(String link, String via, String mac) {
        String everywhere = via.contains(":") ? "::/0" : "0.0.0.0/0";
        return routeToNeighbour(link, via, mac) + "route replace " + everywhere + " via " + via + " dev " + link + "\n";
    }
}
