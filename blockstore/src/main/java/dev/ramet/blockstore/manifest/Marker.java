package dev.ramet.blockstore.manifest;

import dev.ramet.blockstore.DamagedDataException;
import dev.ramet.blockstore.chunk.ChunkRef;
import dev.ramet.blockstore.chunk.Packs;
import dev.ramet.blockstore.chunk.Sweep;
import java.io.IOException;
import java.util.HashSet;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Marks the chunks that images need, and notes which images are damaged. It visits a shared subtree once. */
final class Marker {
    private static final Logger LOG = LoggerFactory.getLogger(Marker.class);

    private final Packs packs;
    private final Sweep sweep;
    private final Set<ChunkRef> damagedNodes = new HashSet<>();

    Marker(Packs packs, Sweep sweep) {
        this.packs = packs;
        this.sweep = sweep;
    }

    void mark(ChunkedImage image) {
        boolean whole = true;
        switch (image.manifest()) {
            case TreeManifest(var _, ChunkRef root) -> whole = root == null || markTree(root);
            case FlatManifest flat -> {
                for (ChunkRef chunk : flat.chunks()) {
                    whole &= markData(chunk);
                }
            }
        }
        if (!whole && image.isRetained() && !image.isDamaged()) {
            LOG.error("The manifest {} has lost a chunk", image.name());
            image.markDamaged();
        }
    }

    private boolean markData(ChunkRef chunk) {
        return sweep.mark(chunk) != Sweep.Mark.LOST;
    }

    private boolean markTree(ChunkRef node) {
        boolean whole = switch (sweep.mark(node)) {
            case FIRST -> markBeneath(node);
            case AGAIN -> !damagedNodes.contains(node);
            case LOST -> false;
        };
        if (!whole) {
            damagedNodes.add(node);
        }
        return whole;
    }

    private boolean markBeneath(ChunkRef chunk) {
        Node node;
        try {
            node = Node.decode(chunk, packs.read(chunk));
        } catch (DamagedDataException e) {
            // No read can reach what is beneath it, and storing the image again stores that too.
            LOG.error("Cannot follow a manifest: {}", e.getMessage());
            return false;
        } catch (IOException e) {
            LOG.error("Cannot follow a manifest, so nothing in scope {} is collected this time", chunk.scope(), e);
            sweep.spare(chunk.scope());
            return true;
        }
        boolean whole = true;
        for (Link link : node.links()) {
            whole &= node.level() == 0 ? markData(link.chunk()) : markTree(link.chunk());
        }
        return whole;
    }
}
