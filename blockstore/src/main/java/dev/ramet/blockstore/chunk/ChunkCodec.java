package dev.ramet.blockstore.chunk;

import java.io.IOException;
import java.nio.ByteBuffer;
import net.jpountz.lz4.LZ4Exception;
import net.jpountz.lz4.LZ4Factory;

/** A chunk is stored as one LZ4 block, or raw if that is no larger. The stored length tells which. */
final class ChunkCodec {
    static final int CHUNK_BYTES = 64 * 1024;

    private static final LZ4Factory LZ4 = LZ4Factory.fastestInstance();

    private final byte[] scratch = new byte[LZ4.fastCompressor().maxCompressedLength(CHUNK_BYTES)];

    /** The result is valid until the next call. */
    ByteBuffer encode(byte[] content) {
        int length = LZ4.fastCompressor().compress(content, scratch);
        return length < CHUNK_BYTES ? ByteBuffer.wrap(scratch, 0, length) : ByteBuffer.wrap(content);
    }

    static byte[] decode(byte[] stored) throws IOException {
        if (stored.length == CHUNK_BYTES) {
            return stored;
        }
        byte[] content = new byte[CHUNK_BYTES];
        try {
            LZ4.safeDecompressor().decompress(stored, content);
        } catch (LZ4Exception e) {
            throw new IOException("it is not valid LZ4", e);
        }
        return content;
    }
}
