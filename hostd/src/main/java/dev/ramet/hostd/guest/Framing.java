package dev.ramet.hostd.guest;

import com.google.protobuf.ByteString;
import java.io.DataInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;

/** The guest link's fragments, as guest.proto lays them down. */
final class Framing {
    static final int MAX_MESSAGE_BYTES = 2 << 20;
    static final int NONCE_BYTES = 16;
    static final int RESET_BYTES = 4096;

    private static final int MORE = 0xf1;
    private static final int LAST = 0xf2;
    private static final int SEAL = 0xfe;
    private static final int MAX_FRAGMENT_BYTES = 4092;
    private static final int FRAGMENT_OVERHEAD_BYTES = 4;
    private static final int MAX_STALE_BYTES = 8 * MAX_MESSAGE_BYTES;

    private Framing() {}

    static byte[] encode(byte[] message) {
        int fragments = Math.max(1, Math.ceilDiv(message.length, MAX_FRAGMENT_BYTES));
        byte[] framed = new byte[message.length + fragments * FRAGMENT_OVERHEAD_BYTES];
        ByteBuffer out = ByteBuffer.wrap(framed);
        for (int index = 0; index < fragments; index++) {
            int start = index * MAX_FRAGMENT_BYTES;
            int length = Math.min(MAX_FRAGMENT_BYTES, message.length - start);
            out.put((byte) (index == fragments - 1 ? LAST : MORE))
                    .putShort((short) length)
                    .put(message, start, length)
                    .put((byte) SEAL);
        }
        return framed;
    }

    /** Within a session nothing cuts the stream, so anything out of place ends it. */
    static ByteString readMessage(DataInputStream input) throws IOException {
        // It grows without copying what it has.
        ByteString.Output message = ByteString.newOutput();
        byte[] fragment = new byte[MAX_FRAGMENT_BYTES];
        int mark;
        do {
            mark = input.readUnsignedByte();
            int length = input.readUnsignedShort();
            if ((mark != LAST && (mark != MORE || length == 0)) || length > MAX_FRAGMENT_BYTES) {
                throw new IOException("the guest sent a malformed fragment");
            }
            if (message.size() + length > MAX_MESSAGE_BYTES) {
                throw new IOException("the guest sent a message of over " + MAX_MESSAGE_BYTES + " bytes");
            }
            input.readFully(fragment, 0, length);
            message.write(fragment, 0, length);
            if (input.readUnsignedByte() != SEAL) {
                throw new IOException("the guest sent an unsealed fragment");
            }
        } while (mark == MORE);
        return message.toByteString();
    }

    /** Skips what the guest wrote for earlier sessions. */
    static void skipPast(byte[] nonce, DataInputStream input) throws IOException {
        long wantedHigh = ByteBuffer.wrap(nonce).getLong(0);
        long wantedLow = ByteBuffer.wrap(nonce).getLong(Long.BYTES);
        long high = input.readLong();
        long low = input.readLong();
        for (int skipped = 0; high != wantedHigh || low != wantedLow; skipped++) {
            if (skipped == MAX_STALE_BYTES) {
                throw new IOException("the guest sent " + MAX_STALE_BYTES + " bytes without the nonce");
            }
            high = (high << Byte.SIZE) | (low >>> (Long.SIZE - Byte.SIZE));
            low = (low << Byte.SIZE) | input.readUnsignedByte();
        }
    }
}
