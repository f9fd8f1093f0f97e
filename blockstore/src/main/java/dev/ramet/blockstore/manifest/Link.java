package dev.ramet.blockstore.manifest;

import static dev.ramet.blockstore.chunk.ChunkCodec.CHUNK_BYTES;

import dev.ramet.blockstore.chunk.ChunkRef;

/**
 * What one slot of a node refers to. In a leaf a slot is 64 KiB of an image, and the chunk holds some of its 16 blocks,
 * end to end. A slot may have a second link, a patch, which takes precedence. A block that no link holds is zeros.
 *
 * @param blocks a bit for each block that the chunk holds, the first block lowest; zero in a link to another node
 */
record Link(int slot, ChunkRef chunk, int blocks) {
    static final int BLOCK_BYTES = 4096;
    static final int SLOT_BLOCKS = CHUNK_BYTES / BLOCK_BYTES;
    static final int ALL_BLOCKS = (1 << SLOT_BLOCKS) - 1;

    boolean holds(int block) {
        return (blocks & (1 << block)) != 0;
    }

    int offsetOf(int block) {
        return Integer.bitCount(blocks & ((1 << block) - 1)) * BLOCK_BYTES;
    }
}
