package dev.ramet.pager.stored;

import dev.ramet.blockstore.BlockSource;
import dev.ramet.blockstore.BlockStore;
import dev.ramet.blockstore.DamagedDataException;
import java.io.IOException;
import java.lang.ref.SoftReference;

/** An image of some of a layer's pages. It is in the store once the batch that it was added to has committed. */
final class Part {
    private final BlockStore blocks;
    private final PartId id;

    /** Soft, since a host may keep very many snapshots that it never touches. */
    private volatile SoftReference<PartLayout> layout = new SoftReference<>(null);

    Part(BlockStore blocks, PartId id) {
        this.blocks = blocks;
        this.id = id;
    }

    PartId id() {
        return id;
    }

    boolean isIntact() {
        return blocks.isIntact(id.imageId());
    }

    BlockSource image() throws IOException {
        if (!blocks.hasImage(id.imageId())) {
            throw new DamagedDataException("image " + id.imageId() + " is missing from the block store");
        }
        return blocks.image(id.imageId());
    }

    PartLayout layout() throws IOException {
        PartLayout known = layout.get();
        return known != null ? known : remember(PartLayout.read(id.imageId(), image()));
    }

    PartLayout remember(PartLayout known) {
        layout = new SoftReference<>(known);
        return known;
    }
}
