package dev.ramet.blockstore.manifest;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.ramet.blockstore.chunk.ChunkId;
import dev.ramet.blockstore.chunk.ChunkRef;
import dev.ramet.blockstore.chunk.Packs;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.atomic.AtomicLongArray;

/** The data and the nodes that were read lately. They are kept apart, so that a long read evicts no node. */
final class ChunkCache {
    private static final int MAX_DATA_BYTES = 64 << 20;
    private static final int MAX_LINKS = 128 * 1024;
    private static final int RECENT_MISSES = 256;

    private final Packs packs;
    private final AtomicLongArray recentMisses = new AtomicLongArray(RECENT_MISSES);
    private final Cache<ChunkId, byte[]> data = Caffeine.newBuilder()
            .maximumWeight(MAX_DATA_BYTES)
            .<ChunkId, byte[]>weigher((_, content) -> content.length)
            .executor(Runnable::run)
            .build();
    private final Cache<ChunkId, Node> nodes = Caffeine.newBuilder()
            .maximumWeight(MAX_LINKS)
            .<ChunkId, Node>weigher((_, node) -> 2 + node.links().size())
            .executor(Runnable::run)
            .build();

    ChunkCache(Packs packs) {
        this.packs = packs;
    }

    /** Puts a part of the chunk's content. */
    void read(ChunkRef chunk, int offset, int length, ByteBuffer target) throws IOException {
        byte[] content = data.getIfPresent(chunk.id());
        if (content != null) {
            target.put(content, offset, length);
        } else if (noteMiss(chunk.id())) {
            content = packs.read(chunk);
            data.put(chunk.id(), content);
            target.put(content, offset, length);
        } else {
            packs.read(chunk, offset, length, target);
        }
    }

    Node node(ChunkRef chunk) throws IOException {
        Node node = nodes.getIfPresent(chunk.id());
        if (node == null) {
            node = Node.decode(chunk, packs.read(chunk));
            nodes.put(chunk.id(), node);
        }
        return node;
    }

    /** Whether the chunk has missed lately. Most are wanted once, and caching one costs about as much as reading it. */
    private boolean noteMiss(ChunkId id) {
        return recentMisses.getAndSet(Math.floorMod(id.first(), RECENT_MISSES), id.second()) == id.second();
    }
}
