package dev.ramet.blockstore.nbd;

import java.net.ProtocolException;
import java.nio.ByteBuffer;

/** The header of a command, as the client sent it. */
record Request(int flags, int type, long cookie, long offset, long length) {
    static final int BYTES = 28;

    static final int READ = 0;
    static final int WRITE = 1;
    static final int DISCONNECT = 2;
    static final int FLUSH = 3;
    static final int TRIM = 4;
    static final int WRITE_ZEROES = 6;

    private static final int MAGIC = 0x25609513;
    private static final int FLAG_FUA = 1;
    private static final int FLAG_NO_HOLE = 2;

    static Request parse(ByteBuffer bytes) throws ProtocolException {
        if (bytes.getInt() != MAGIC) {
            throw new ProtocolException("a request has the wrong magic number");
        }
        return new Request(
                Short.toUnsignedInt(bytes.getShort()),
                Short.toUnsignedInt(bytes.getShort()),
                bytes.getLong(),
                bytes.getLong(),
                Integer.toUnsignedLong(bytes.getInt()));
    }

    boolean forcesUnitAccess() {
        return (flags & FLAG_FUA) != 0;
    }

    boolean isValidFor(long sizeBytes) {
        int known = type == WRITE_ZEROES ? FLAG_FUA | FLAG_NO_HOLE : FLAG_FUA;
        return (flags & ~known) == 0 && offset >= 0 && length <= sizeBytes - offset;
    }

    long end() {
        return offset + length;
    }
}
