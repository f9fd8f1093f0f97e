package dev.ramet.hostd.network;

import static dev.ramet.hostd.netlink.Netlink.attribute;
import static dev.ramet.hostd.netlink.Netlink.find;
import static dev.ramet.hostd.netlink.Netlink.nested;

import com.google.common.primitives.Bytes;
import com.google.common.primitives.Shorts;
import dev.ramet.hostd.netlink.Netlink;
import dev.ramet.pager.linux.Descriptor;
import java.io.Closeable;
import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.ClosedChannelException;

/** Asks one namespace's connection tracker. The JDK hides the descriptor that SO_ORIGINAL_DST would need. */
final class Conntrack implements Closeable {
    private static final long NETLINK_NETFILTER = 12;
    private static final Netlink GET_CONNECTION = new Netlink(0x101);
    private static final int TUPLE_ORIGINAL = 1;
    private static final int TUPLE_REPLY = 2;
    private static final int TUPLE_ADDRESSES = 1;
    private static final int TUPLE_PROTOCOL = 2;
    private static final int PROTOCOL_NUMBER = 1;
    private static final int SOURCE_PORT = 2;
    private static final int DESTINATION_PORT = 3;
    private static final byte TCP = 6;

    private record Family(int number, int source, int destination) {
        static final Family IPV4 = new Family(2, 1, 2);
        static final Family IPV6 = new Family(10, 3, 4);
    }

    private final Descriptor socket;
    private boolean closed;

    /** Of the calling thread's namespace. */
    Conntrack() throws IOException {
        this.socket = Netlink.socket(NETLINK_NETFILTER);
    }

    /** Where the TCP connection with these ends was going before it was redirected. */
    synchronized InetSocketAddress originalDestination(InetSocketAddress local, InetSocketAddress guest)
            throws IOException {
        if (closed) {
            throw new ClosedChannelException();
        }
        Family family = local.getAddress() instanceof Inet4Address ? Family.IPV4 : Family.IPV6;
        byte[] addresses = Bytes.concat(
                attribute(family.source(), local.getAddress().getAddress()),
                attribute(family.destination(), guest.getAddress().getAddress()));
        byte[] protocol = Bytes.concat(
                attribute(PROTOCOL_NUMBER, new byte[] {TCP}),
                attribute(SOURCE_PORT, Shorts.toByteArray((short) local.getPort())),
                attribute(DESTINATION_PORT, Shorts.toByteArray((short) guest.getPort())));
        byte[] reply =
                nested(TUPLE_REPLY, Bytes.concat(nested(TUPLE_ADDRESSES, addresses), nested(TUPLE_PROTOCOL, protocol)));

        ByteBuffer original = find(GET_CONNECTION.send(socket, family.number(), reply), TUPLE_ORIGINAL);
        ByteBuffer destination = find(find(original, TUPLE_ADDRESSES), family.destination());
        byte[] address = new byte[destination.remaining()];
        destination.get(address);
        ByteBuffer port = find(find(original, TUPLE_PROTOCOL), DESTINATION_PORT);
        return new InetSocketAddress(
                InetAddress.getByAddress(address),
                Short.toUnsignedInt(port.order(ByteOrder.BIG_ENDIAN).getShort()));
    }

    @Override
    public synchronized void close() throws IOException {
        if (!closed) {
            closed = true;
            socket.close();
        }
    }
}
