package dev.ramet.blockstore.manifest;

import dev.ramet.blockstore.chunk.ChunkRef;
import dev.ramet.blockstore.chunk.ChunkSet;
import dev.ramet.blockstore.chunk.Packs;
import java.io.IOException;

/** Adds up the chunks of images, each chunk once. It reads only the nodes that it has not met, and skips {@code system}. */
public final class ChunkTally {
    private final Packs packs;
    private final ChunkSet counted = new ChunkSet();

    ChunkTally(Packs packs) {
        this.packs = packs;
    }

    /** Returns the stored bytes that this image needs and no earlier one did. */
    public long add(ChunkedImage image) {
        return switch (image.manifest()) {
            case TreeManifest(var _, ChunkRef root) -> root == null ? 0 : addTree(root);
            case FlatManifest flat ->
                flat.chunks().stream().mapToLong(this::addChunk).sum();
        };
    }

    private long addChunk(ChunkRef chunk) {
        return !chunk.isSystem() && counted.add(chunk.id()) ? packs.storedBytesOf(chunk.id()) : 0;
    }

    private long addTree(ChunkRef chunk) {
        long bytes = addChunk(chunk);
        if (bytes == 0) {
            return 0;
        }
        Node node;
        try {
            node = Node.decode(chunk, packs.read(chunk));
        } catch (IOException _) {
            // What cannot be read is not charged for. A collection reports the damage.
            return bytes;
        }
        for (Link link : node.links()) {
            bytes += node.level() == 0 ? addChunk(link.chunk()) : addTree(link.chunk());
        }
        return bytes;
    }
}
