package dev.ramet.proto.egress;

import com.google.common.base.Splitter;
import com.google.common.base.Suppliers;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The addresses that no sandbox's policy can open, and the operator's exceptions. Its checks may block briefly. */
public final class ClosedRanges {
    private static final List<EgressRule> IPV4 = rules(Stream.of(
            "0.0.0.0/8",
            "10.0.0.0/8",
            "100.64.0.0/10",
            "127.0.0.0/8",
            "168.63.129.16", // Azure's host agent, the one metadata service with a public address
            "169.254.0.0/16",
            "172.16.0.0/12",
            "192.0.0.0/24",
            "192.88.99.0/24",
            "192.168.0.0/16",
            "198.18.0.0/15",
            "224.0.0.0/3"));

    private static final List<EgressRule> IPV6 = rules(Stream.concat(
            Stream.of(
                    "::/64", // loopback, and the mapped, compatible and translated forms of IPv4
                    "64:ff9b:1::/48",
                    "100::/63",
                    "2001::/23", // Teredo, among other protocols
                    "2002::/16", // 6to4
                    "4000::/2",
                    "8000::/1"), // unique-local, link-local and multicast, among reserved space
            IPV4.stream().map(ClosedRanges::nat64Form)));

    private static final List<EgressRule> GUEST_LINK = rules(Stream.of("192.0.0.0/24", "fdca:7a3e:7::/48"));
    private static final Duration HOST_ADDRESSES_LIFE = Duration.ofSeconds(2);

    private final List<EgressRule> opened;
    private final List<EgressRule> sealed;
    private final Predicate<InetAddress> isHost;

    /**
     * Makes the ranges for a host.
     *
     * @param opened the operator's exceptions
     * @param sealed what stays closed whatever is opened, besides the guest's own link
     * @param isHost whether an address is this host's
     */
    public ClosedRanges(List<EgressRule> opened, List<EgressRule> sealed, Predicate<InetAddress> isHost) {
        this.opened = List.copyOf(opened);
        this.sealed = Stream.concat(GUEST_LINK.stream(), sealed.stream()).toList();
        this.isHost = isHost;
    }

    /**
     * Reads the ranges for this host.
     *
     * @param openRanges the operator's setting, "CIDR[:PORT],...", which may be empty
     * @param sealed CIDRs that stay closed whatever is opened, such as those of the links to other sandboxes
     * @throws IllegalArgumentException with a message for the operator
     */
    public static ClosedRanges parse(String openRanges, String... sealed) {
        List<EgressRule> opened =
                rules(Splitter.on(',').trimResults().omitEmptyStrings().splitToStream(openRanges));
        for (EgressRule rule : opened) {
            if (rule.isDomain()) {
                throw new IllegalArgumentException(
                        "'" + rule + "' cannot be an open range: write an address or a CIDR, as in 10.1.0.0/16:443");
            }
        }
        Supplier<Set<InetAddress>> own =
                Suppliers.memoizeWithExpiration(ClosedRanges::hostAddresses, HOST_ADDRESSES_LIFE)::get;
        return new ClosedRanges(
                opened,
                rules(Stream.of(sealed)),
                address -> address.isLoopbackAddress()
                        || address.isAnyLocalAddress()
                        || own.get().contains(address));
    }

    /** The closed IPv4 ranges, which do not overlap. The host's own addresses are closed besides. */
    public List<EgressRule> ipv4() {
        return IPV4;
    }

    public List<EgressRule> ipv6() {
        return IPV6;
    }

    /** The operator's exceptions, which count as public. They may overlap. */
    public List<EgressRule> opened() {
        return opened;
    }

    /** Whether an address is closed on every port. */
    public boolean isClosed(InetAddress address) {
        return within(sealed, address) || (!within(opened, address) && (isListed(address) || isHost.test(address)));
    }

    /** Whether hostd may connect there for a guest. It never connects to this host, where Ramet's own services are. */
    public boolean mayDial(InetSocketAddress destination) {
        InetAddress address = destination.getAddress();
        if (within(sealed, address) || isHost.test(address)) {
            return false;
        }
        return !isListed(address)
                || opened.stream()
                        .anyMatch(rule -> rule.contains(address) && rule.ports().contains(destination.getPort()));
    }

    private static boolean isListed(InetAddress address) {
        return within(IPV4, address) || within(IPV6, address);
    }

    private static boolean within(List<EgressRule> ranges, InetAddress address) {
        return ranges.stream().anyMatch(range -> range.contains(address));
    }

    private static String nat64Form(EgressRule ipv4) {
        List<String> parts = Splitter.on('/').splitToList(ipv4.target());
        return "64:ff9b::" + parts.getFirst() + (parts.size() == 1 ? "" : "/" + (96 + Integer.parseInt(parts.get(1))));
    }

    private static List<EgressRule> rules(Stream<String> texts) {
        return texts.map(EgressRule::parse).toList();
    }

    private static Set<InetAddress> hostAddresses() {
        try {
            return NetworkInterface.networkInterfaces()
                    .flatMap(NetworkInterface::inetAddresses)
                    .collect(Collectors.toUnmodifiableSet());
        } catch (SocketException failure) {
            throw new UncheckedIOException("cannot list this host's addresses", failure);
        }
    }
}
