package dev.ramet.proto.egress;

/** A range of ports, with both ends. */
public record Ports(int first, int last) {
    public static final Ports ALL = new Ports(1, 65_535);
    public static final Ports HTTPS = new Ports(443, 443);

    public boolean contains(int port) {
        return first <= port && port <= last;
    }

    /** As in "443" or "8000-8100". */
    @Override
    public String toString() {
        return first == last ? Integer.toString(first) : first + "-" + last;
    }
}
