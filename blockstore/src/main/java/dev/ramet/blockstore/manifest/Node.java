package dev.ramet.blockstore.manifest;

import static dev.ramet.blockstore.chunk.ChunkCodec.CHUNK_BYTES;

import dev.ramet.blockstore.chunk.ChunkId;
import dev.ramet.blockstore.chunk.ChunkRef;
import dev.ramet.blockstore.file.Format;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** A node of a manifest's tree, stored as a chunk. Leaves are at level 0. Its links are in the order of their slots. */
record Node(int level, List<Link> links) {
    static final int SLOTS = 64;

    /** High enough for the largest image. */
    static final int ROOT_LEVEL = 4;

    private static final Format FORMAT = new Format("RAMETNOD", 1);
    private static final int LINK_BYTES = 2 + Short.BYTES + ChunkId.BYTES;

    /** The bytes of an image that one slot at this level covers. */
    static long slotBytes(int level) {
        return (long) CHUNK_BYTES << (level * Integer.numberOfTrailingZeros(SLOTS));
    }

    static int slotOf(int level, long offset) {
        return (int) (offset / slotBytes(level) % SLOTS);
    }

    static Node decode(ChunkRef self, byte[] content) throws IOException {
        return FORMAT.decode(Path.of("chunk " + self.id()), ByteBuffer.wrap(content), body -> {
            int level = body.get();
            List<Link> links = new ArrayList<>();
            while (body.hasRemaining()) {
                int slot = body.get();
                String scope = body.get() == 0 ? self.scope() : ChunkRef.SYSTEM_SCOPE;
                int blocks = body.getChar();
                links.add(new Link(slot, new ChunkRef(scope, ChunkId.get(body)), blocks));
            }
            return new Node(level, List.copyOf(links));
        });
    }

    /** The length is odd and that of data is even, so a guest cannot write a chunk that has a node's name. */
    byte[] encode() {
        ByteBuffer frame = FORMAT.encode(1 + links.size() * LINK_BYTES, body -> {
            body.put((byte) level);
            for (Link link : links) {
                body.put((byte) link.slot()).put((byte) (link.chunk().isSystem() ? 1 : 0));
                link.chunk().id().put(body.putChar((char) link.blocks()));
            }
        });
        byte[] content = new byte[frame.remaining()];
        frame.get(content);
        return content;
    }

    List<Link> linksAt(int slot) {
        // Most nodes have one link in each slot, so the search starts where that would put it.
        int first = Math.min(slot, links.size());
        while (first > 0 && links.get(first - 1).slot() >= slot) {
            first--;
        }
        while (first < links.size() && links.get(first).slot() < slot) {
            first++;
        }
        int end = first;
        while (end < links.size() && links.get(end).slot() == slot) {
            end++;
        }
        return links.subList(first, end);
    }
}
