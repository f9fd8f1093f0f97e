package dev.ramet.blockstore.chunk;

import dev.ramet.blockstore.DamagedDataException;
import java.nio.ByteBuffer;
import net.jpountz.lz4.LZ4Exception;
import net.jpountz.lz4.LZ4Factory;

/** A chunk is stored as one LZ4 block, or raw if that is no larger. The stored length tells which. */
public final class ChunkCodec {
    /** The most that a chunk holds. */
    public static final int CHUNK_BYTES = 64 * 1024;

    private static final LZ4Factory LZ4 = LZ4Factory.fastestInstance();

    private ChunkCodec() {}

    static ByteBuffer encode(byte[] content) {
        byte[] compressed = new byte[LZ4.fastCompressor().maxCompressedLength(content.length)];
        int length = LZ4.fastCompressor().compress(content, compressed);
        return length < content.length ? ByteBuffer.wrap(compressed, 0, length) : ByteBuffer.wrap(content);
    }

    /** Returns a view of {@code stored}, or of {@code room}, which is as long as the content. */
    static ByteBuffer decode(ByteBuffer stored, ByteBuffer room) throws DamagedDataException {
        if (stored.remaining() == room.remaining()) {
            return stored.duplicate();
        }
        int length;
        try {
            length = LZ4.safeDecompressor()
                    .decompress(stored, stored.position(), stored.remaining(), room, room.position(), room.remaining());
        } catch (LZ4Exception e) {
            throw new DamagedDataException("it is not valid LZ4", e);
        }
        // The room is reused, and what an earlier read left in the rest of it could pass the hash.
        if (length != room.remaining()) {
            throw new DamagedDataException("it decodes to " + length + " bytes, not " + room.remaining());
        }
        return room.duplicate();
    }
}
