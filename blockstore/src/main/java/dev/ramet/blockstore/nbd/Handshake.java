package dev.ramet.blockstore.nbd;

import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;

/** Fixed newstyle negotiation of the one export, which answers to any name. */
final class Handshake {
    private static final long GREETING_MAGIC = 0x4e42444d41474943L;
    private static final long OPTION_MAGIC = 0x49484156454f5054L;
    private static final long REPLY_MAGIC = 0x3e889045565a9L;
    private static final int FIXED_NEWSTYLE = 1;
    private static final int NO_ZEROES = 2;

    private static final int OPT_EXPORT_NAME = 1;
    private static final int OPT_ABORT = 2;
    private static final int OPT_LIST = 3;
    private static final int OPT_INFO = 6;
    private static final int OPT_GO = 7;

    private static final int REP_ACK = 1;
    private static final int REP_SERVER = 2;
    private static final int REP_INFO = 3;
    private static final int REP_ERR_UNSUP = 0x80000001;
    private static final int REP_ERR_INVALID = 0x80000003;
    private static final short INFO_EXPORT = 0;
    private static final short INFO_BLOCK_SIZE = 3;

    private static final int HAS_FLAGS = 1;
    private static final int SEND_FLUSH = 1 << 2;
    private static final int SEND_FUA = 1 << 3;
    private static final int SEND_TRIM = 1 << 5;
    private static final int SEND_WRITE_ZEROES = 1 << 6;
    private static final short EXPORT_FLAGS = HAS_FLAGS | SEND_FLUSH | SEND_FUA | SEND_TRIM | SEND_WRITE_ZEROES;

    private static final int PREFERRED_BLOCK_BYTES = 4096;
    private static final int EXPORT_PADDING_BYTES = 124;
    private static final int MAX_OPTION_BYTES = 8192;
    private static final int MAX_OPTIONS = 64;

    private final Wire wire;
    private final long sizeBytes;

    Handshake(Wire wire, long sizeBytes) {
        this.wire = wire;
        this.sizeBytes = sizeBytes;
    }

    /** Returns whether the client chose the export, rather than giving up. */
    boolean negotiate() throws IOException {
        int clientFlags = greet();
        for (int i = 0; i < MAX_OPTIONS; i++) {
            ByteBuffer head = wire.read(16);
            if (head.getLong() != OPTION_MAGIC) {
                throw new ProtocolException("an option has the wrong magic number");
            }
            int option = head.getInt();
            long length = Integer.toUnsignedLong(head.getInt());
            if (length > MAX_OPTION_BYTES) {
                throw new ProtocolException("an option has " + length + " bytes; the limit is " + MAX_OPTION_BYTES);
            }
            if (answer(option, wire.read((int) length), clientFlags)) {
                return option != OPT_ABORT;
            }
        }
        throw new ProtocolException("the client sent " + MAX_OPTIONS + " options without choosing an export");
    }

    private int greet() throws IOException {
        ByteBuffer greeting = ByteBuffer.allocate(18).putLong(GREETING_MAGIC).putLong(OPTION_MAGIC);
        wire.write(greeting.putShort((short) (FIXED_NEWSTYLE | NO_ZEROES)).flip());
        int clientFlags = wire.read(Integer.BYTES).getInt();
        if ((clientFlags & ~(FIXED_NEWSTYLE | NO_ZEROES)) != 0) {
            throw new ProtocolException("the client sent unknown flags 0x" + Integer.toHexString(clientFlags));
        }
        return clientFlags;
    }

    /** Returns whether negotiation is over. */
    private boolean answer(int option, ByteBuffer data, int clientFlags) throws IOException {
        switch (option) {
            case OPT_EXPORT_NAME -> {
                int padding = (clientFlags & NO_ZEROES) == 0 ? EXPORT_PADDING_BYTES : 0;
                wire.write(ByteBuffer.allocate(10 + padding)
                        .putLong(sizeBytes)
                        .putShort(EXPORT_FLAGS)
                        .clear());
                return true;
            }
            case OPT_ABORT -> {
                reply(option, REP_ACK);
                return true;
            }
            case OPT_INFO, OPT_GO -> {
                if (isInfoRequest(data)) {
                    describeExport(option);
                    return option == OPT_GO;
                }
                reply(option, REP_ERR_INVALID);
            }
            case OPT_LIST -> list(data);
            default -> reply(option, REP_ERR_UNSUP);
        }
        return false;
    }

    /** A name and a list of 16-bit items, each after its length. */
    private static boolean isInfoRequest(ByteBuffer data) {
        if (data.limit() < Integer.BYTES) {
            return false;
        }
        long items = Integer.BYTES + Integer.toUnsignedLong(data.getInt(0)) + Short.BYTES;
        return items <= data.limit()
                && data.limit() - items == 2L * Short.toUnsignedInt(data.getShort((int) items - Short.BYTES));
    }

    private void describeExport(int option) throws IOException {
        ByteBuffer export = ByteBuffer.allocate(12).putShort(INFO_EXPORT);
        reply(option, REP_INFO, export.putLong(sizeBytes).putShort(EXPORT_FLAGS).flip());
        ByteBuffer sizes = ByteBuffer.allocate(14).putShort(INFO_BLOCK_SIZE).putInt(1);
        reply(
                option,
                REP_INFO,
                sizes.putInt(PREFERRED_BLOCK_BYTES)
                        .putInt(Transmission.PIECE_BYTES)
                        .flip());
        reply(option, REP_ACK);
    }

    private void list(ByteBuffer data) throws IOException {
        if (data.hasRemaining()) {
            reply(OPT_LIST, REP_ERR_INVALID);
            return;
        }
        ByteBuffer emptyName = ByteBuffer.allocate(Integer.BYTES);
        reply(OPT_LIST, REP_SERVER, emptyName);
        reply(OPT_LIST, REP_ACK);
    }

    private void reply(int option, int type) throws IOException {
        reply(option, type, ByteBuffer.allocate(0));
    }

    private void reply(int option, int type, ByteBuffer data) throws IOException {
        ByteBuffer head = ByteBuffer.allocate(20).putLong(REPLY_MAGIC).putInt(option);
        wire.write(head.putInt(type).putInt(data.remaining()).flip(), data);
    }
}
