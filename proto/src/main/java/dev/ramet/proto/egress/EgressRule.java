package dev.ramet.proto.egress;

import inet.ipaddr.IPAddress;
import inet.ipaddr.IPAddressNetwork.IPAddressGenerator;
import java.net.InetAddress;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One entry of an allow-list: a domain or a range of addresses, with the ports that it opens for TCP and UDP. */
public final class EgressRule {
    private final String target;
    private final @Nullable IPAddress range;
    private final Ports ports;

    EgressRule(String target, @Nullable IPAddress range, Ports ports) {
        this.target = target;
        this.range = range;
        this.ports = ports;
    }

    /**
     * Reads "example.com", "*.example.com" (any depth, but not the apex), "*" (every name), an address or a CIDR, each
     * with an optional ":443" or ":8000-8100". IPv6 goes in brackets before a port.
     *
     * @throws IllegalArgumentException with a message for the user
     */
    public static EgressRule parse(String text) {
        return new RuleParser(text).parse();
    }

    /** Reads one of a secret's hosts, which is a domain without a port. */
    public static EgressRule parseSecretHost(String text) {
        EgressRule rule = parse(text);
        if (!rule.isDomain() || !rule.ports.equals(Ports.ALL) || rule.target.equals("*")) {
            throw new IllegalArgumentException(
                    "'" + rule
                            + "' cannot be a secret's host: write a name such as api.example.com or *.example.com, without a port");
        }
        return rule;
    }

    public boolean isDomain() {
        return range == null;
    }

    /** The domain, address or CIDR in its canonical form, without ports or brackets. */
    public String target() {
        return target;
    }

    /** Empty for a domain. */
    public Optional<IPAddress> range() {
        return Optional.ofNullable(range);
    }

    public Ports ports() {
        return ports;
    }

    /** Takes a name in lower-case ASCII, without a trailing dot. */
    public boolean matches(String name) {
        if (range != null) {
            return false;
        }
        if (!target.startsWith("*")) {
            return name.equals(target);
        }
        String suffix = target.substring(1);
        return name.length() > suffix.length() && name.endsWith(suffix);
    }

    public boolean contains(InetAddress address) {
        return range != null && range.contains(new IPAddressGenerator().from(address.getAddress()));
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof EgressRule rule && target.equals(rule.target) && ports.equals(rule.ports);
    }

    @Override
    public int hashCode() {
        return 31 * target.hashCode() + ports.hashCode();
    }

    /** The canonical text, which {@link #parse} reads back. */
    @Override
    public String toString() {
        if (ports.equals(Ports.ALL)) {
            return target;
        }
        return (target.contains(":") ? "[" + target + "]" : target) + ":" + ports;
    }
}
