package dev.ramet.hostd.vmm.firecracker;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.primitives.Bytes;
import dev.ramet.pager.linux.Descriptor;
import dev.ramet.pager.linux.Syscall;
import dev.ramet.pager.linux.SyscallException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Commands to one of the kernel's generic netlink families. */
record Netlink(int familyId) {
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
    static Netlink family(String name) throws IOException {
        ByteBuffer attributes = CONTROLLER.send(GET_FAMILY, text(FAMILY_NAME, name));
        for (int at = 0; at < attributes.limit(); at += padded(attributes.getShort(at))) {
            if (attributes.getShort(at + Short.BYTES) == FAMILY_ID) {
                return new Netlink(Short.toUnsignedInt(attributes.getShort(at + ATTRIBUTE_HEADER_BYTES)));
            }
        }
        throw new IOException("the kernel gave no id for the netlink family " + name);
    }

    /** Returns the attributes of the reply, if there is one before the acknowledgement. */
    ByteBuffer send(int command, byte[]... attributes) throws IOException {
        byte[] body = Bytes.concat(attributes);
        byte[] request = new byte[HEADER_BYTES + GENERIC_HEADER_BYTES + body.length];
        wrap(request)
                .putInt(request.length)
                .putShort((short) familyId)
                .putShort(REQUEST_AND_ACKNOWLEDGE)
                .putLong(0) // sequence and port
                .put(new byte[] {(byte) command, 1, 0, 0})
                .put(body);
        try (Descriptor socket = Descriptor.socket(AF_NETLINK, SOCK_RAW, NETLINK_GENERIC)) {
            socket.write(request);
            ByteBuffer reply = ByteBuffer.allocate(0);
            ByteBuffer message = wrap(socket.read(MAX_REPLY_BYTES));
            while (message.getShort(Integer.BYTES) != ACKNOWLEDGEMENT) {
                reply = message.position(HEADER_BYTES + GENERIC_HEADER_BYTES).slice();
                message = wrap(socket.read(MAX_REPLY_BYTES));
            }
            int errno = -message.getInt(HEADER_BYTES);
            if (errno != 0) {
                throw new SyscallException(Syscall.WRITE, new long[] {familyId, command}, errno);
            }
            return reply.order(ByteOrder.nativeOrder());
        }
    }

    static byte[] u32(int type, long value) {
        return attribute(type, wrap(new byte[Integer.BYTES]).putInt((int) value).array());
    }

    static byte[] u64(int type, long value) {
        return attribute(type, wrap(new byte[Long.BYTES]).putLong(value).array());
    }

    static byte[] text(int type, String value) {
        return attribute(type, (value + "\0").getBytes(UTF_8));
    }

    static byte[] nested(int type, byte[] attribute) {
        return attribute(type | NESTED, attribute);
    }

    private static byte[] attribute(int type, byte[] value) {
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
