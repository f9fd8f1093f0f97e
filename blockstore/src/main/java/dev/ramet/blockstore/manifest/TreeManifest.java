package dev.ramet.blockstore.manifest;

import dev.ramet.blockstore.chunk.ChunkId;
import dev.ramet.blockstore.chunk.ChunkRef;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A tree of nodes that are chunks themselves. Two images share the subtrees in which they agree, yet neither depends on
 * the other. Nodes are read when they are needed, so an image that nobody reads takes almost no heap.
 *
 * @param root null if the image is all zeros
 */
record TreeManifest(ChunkCache cache, @Nullable ChunkRef root) implements Manifest {
    private static final String SEPARATOR = ":";

    static boolean isName(String name) {
        return name.isEmpty() || name.contains(SEPARATOR);
    }

    static TreeManifest named(ChunkCache cache, String name) {
        return new TreeManifest(cache, rootOf(name).orElse(null));
    }

    static Optional<ChunkRef> rootOf(String name) {
        if (name.isEmpty()) {
            return Optional.empty();
        }
        int split = name.indexOf(SEPARATOR);
        ChunkId id = ChunkId.get(ByteBuffer.wrap(HexFormat.of().parseHex(name, split + 1, name.length())));
        return Optional.of(new ChunkRef(name.substring(0, split), id));
    }

    @Override
    public String name() {
        return root == null ? "" : root.scope() + SEPARATOR + root.id();
    }

    @Override
    public String scope() {
        return root == null ? ChunkRef.SYSTEM_SCOPE : root.scope();
    }

    @Override
    public List<Link> linksAt(long offset) throws IOException {
        ChunkRef leaf = nodeAt(0, offset);
        return leaf == null ? List.of() : cache.node(leaf).linksAt(Node.slotOf(0, offset));
    }

    /** The node at this level that covers the offset, or null if it would cover only zeros. */
    @Nullable
    ChunkRef nodeAt(int level, long offset) throws IOException {
        ChunkRef node = root;
        for (int above = Node.ROOT_LEVEL; above > level && node != null; above--) {
            List<Link> links = cache.node(node).linksAt(Node.slotOf(above, offset));
            node = links.isEmpty() ? null : links.getFirst().chunk();
        }
        return node;
    }
}
