package dev.ramet.hostd.netlink;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.primitives.Bytes;
import dev.ramet.pager.linux.Descriptor;
import dev.ramet.pager.linux.Syscall;
import dev.ramet.pager.linux.SyscallException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Requests of one type to the kernel: those of a generic netlink family, or one of netfilter's. */
public record Netlink(int messageType) {
    private static final long AF_NETLINK = 16;
    private static final long SOCK_RAW = 3;
    private static final long NETLINK_GENERIC = 16;
    private static final Netlink CONTROLLER = new Netlink(16);
    private static final int GET_FAMILY = 3;
    private static final int FAMILY_ID = 1;
    private static final int FAMILY_NAME = 2;
    private static final short REQUEST_AND_ACKNOWLEDGE = 5;
    private static final short ACKNOWLEDGEMENT = 2;
    private static final int NESTED = 0x8000;
    private static final int HEADER_BYTES = 16;
    private static final int GENERIC_HEADER_BYTES = 4;
    private static final int ATTRIBUTE_HEADER_BYTES = 4;
    private static final int MAX_REPLY_BYTES = 8192;

    /** The kernel loads the family's module if it can. */
    public static Netlink family(String name) throws IOException {
        ByteBuffer attributes = CONTROLLER.send(GET_FAMILY, text(FAMILY_NAME, name));
        return new Netlink(Short.toUnsignedInt(find(attributes, FAMILY_ID).getShort()));
    }

    public static Descriptor socket(long protocol) throws IOException {
        return Descriptor.socket(AF_NETLINK, SOCK_RAW, protocol);
    }

    /** The value of the first attribute of this type. */
    public static ByteBuffer find(ByteBuffer attributes, int type) throws IOException {
        for (int at = 0; at < attributes.limit(); at += padded(attributes.getShort(at))) {
            if ((attributes.getShort(at + Short.BYTES) & (NESTED - 1)) == type) {
                return attributes
                        .slice(at + ATTRIBUTE_HEADER_BYTES, attributes.getShort(at) - ATTRIBUTE_HEADER_BYTES)
                        .order(ByteOrder.nativeOrder());
            }
        }
        throw new IOException("the kernel's reply has no attribute " + type);
    }

    /** Sends a generic family's command. */
    public ByteBuffer send(int command, byte[]... attributes) throws IOException {
        try (Descriptor socket = socket(NETLINK_GENERIC)) {
            return send(socket, command, attributes);
        }
    }

    /**
     * Returns the attributes of the reply, if there is one before the acknowledgement.
     *
     * @param command for netfilter, the address family
     */
    public ByteBuffer send(Descriptor socket, int command, byte[]... attributes) throws IOException {
        byte[] body = Bytes.concat(attributes);
        byte[] request = new byte[HEADER_BYTES + GENERIC_HEADER_BYTES + body.length];
        wrap(request)
                .putInt(request.length)
                .putShort((short) messageType)
                .putShort(REQUEST_AND_ACKNOWLEDGE)
                .putLong(0) // sequence and port
                .put(new byte[] {(byte) command, 1, 0, 0})
                .put(body);
        socket.write(request);
        ByteBuffer reply = ByteBuffer.allocate(0);
        ByteBuffer message = wrap(socket.read(MAX_REPLY_BYTES));
        while (message.getShort(Integer.BYTES) != ACKNOWLEDGEMENT) {
            reply = message.position(HEADER_BYTES + GENERIC_HEADER_BYTES).slice();
            message = wrap(socket.read(MAX_REPLY_BYTES));
        }
        int errno = -message.getInt(HEADER_BYTES);
        if (errno != 0) {
            throw new SyscallException(Syscall.WRITE, new long[] {messageType, command}, errno);
        }
        return reply.order(ByteOrder.nativeOrder());
    }

    public static byte[] u32(int type, long value) {
        return attribute(type, wrap(new byte[Integer.BYTES]).putInt((int) value).array());
    }

    public static byte[] u64(int type, long value) {
        return attribute(type, wrap(new byte[Long.BYTES]).putLong(value).array());
    }

    public static byte[] text(int type, String value) {
        return attribute(type, (value + "\0").getBytes(UTF_8));
    }

    public static byte[] nested(int type, byte[] attribute) {
        return attribute(type | NESTED, attribute);
    }

    public static byte[] attribute(int type, byte[] value) {
        int length = ATTRIBUTE_HEADER_BYTES + value.length;
        return wrap(new byte[padded(length)])
                .putShort((short) length)
                .putShort((short) type)
                .put(value)
                .array();
    }

    private static int padded(int length) {
        return (length + 3) & ~3;
    }

    private static ByteBuffer wrap(byte[] bytes) {
        return ByteBuffer.wrap(bytes).order(ByteOrder.nativeOrder());
    }
}
