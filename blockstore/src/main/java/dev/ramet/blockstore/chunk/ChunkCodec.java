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

    static byte[] decode(byte[] stored, int contentBytes) throws DamagedDataException {
        if (stored.length == contentBytes) {
            return stored;
        }
        byte[] content = new byte[contentBytes];
        try {
            LZ4.safeDecompressor().decompress(stored, content);
        } catch (LZ4Exception e) {
            throw new DamagedDataException("it is not valid LZ4", e);
        }
        return content;
    }
}
