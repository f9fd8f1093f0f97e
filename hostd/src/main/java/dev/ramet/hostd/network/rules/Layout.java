package dev.ramet.hostd.network.rules;

/** The names and addresses that are the same in every slot. Guests and running VMs depend on them. */
public final class Layout {
    public static final String TAP = "tap0";
    public static final String GUEST_IPV4 = "192.0.0.2";
    public static final String GUEST_IPV6 = "fdca:7a3e:7::2";
    public static final String GUEST_MAC = "06:00:00:00:00:02";
    public static final String GATEWAY_IPV4 = "192.0.0.1";
    public static final String GATEWAY_IPV6 = "fdca:7a3e:7::1";
    public static final String GATEWAY_MAC = "06:00:c0:00:00:01";
    public static final int RESOLVER_PORT = 53;
    public static final int RELAY_PORT = 7263;
    public static final int PROXY_PORT = 7264;

    /** A slot's link to the hub, and the hub's to the host. */
    public static final String UPLINK = "uplink";

    /** Starts the name of every server's link and table on the host. */
    public static final String HOST_PREFIX = "ramet";

    /** The slots' addresses, which only the hub sees. No network that a guest might be let into uses this range. */
    public static final String SLOTS_IPV4 = "240.0.0.0/16";

    /** Follows from the guest's MAC. */
    static final String GUEST_LINK_LOCAL = "fe80::400:ff:fe00:2";

    private Layout() {}
}
