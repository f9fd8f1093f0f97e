package dev.ramet.pager.stored;

import dev.ramet.blockstore.BlockSource;
import dev.ramet.blockstore.BlockStore;
import dev.ramet.blockstore.ByteRange;
import dev.ramet.blockstore.DamagedDataException;
import dev.ramet.blockstore.ImageBatch;
import dev.ramet.pager.layer.FrozenStack;
import dev.ramet.pager.layer.LayerWriter;
import dev.ramet.pager.layer.PageSink;
import dev.ramet.pager.layout.PageSet;
import dev.ramet.pager.layout.Placement;
import java.io.IOException;
import java.lang.ref.SoftReference;
import java.util.List;
import java.util.Optional;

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

    boolean needsBucket() {
        return blocks.needsBucket(id.imageId());
    }

    private BlockSource image() throws IOException {
        if (!blocks.hasImage(id.imageId())) {
            throw new DamagedDataException("image " + id.imageId() + " is missing from the block store");
        }
        return blocks.image(id.imageId());
    }

    /** Gives the sink those of the pages that it holds, and returns the rest. */
    PageSet read(PageSet pages, PageSink sink) throws IOException {
        PartLayout known = layout();
        List<Placement> found = known.locate(pages);
        if (!found.isEmpty()) {
            LayerWriter.unpack(image(), found, sink);
        }
        return pages.minus(known.pages());
    }

    /** Has the batch store these pages of the stack as this part. */
    void addTo(ImageBatch batch, FrozenStack stack, PageSet pages) throws IOException {
        BlockSource image =
                remember(new PartLayout(pages)).imageOf((offset, target) -> stack.read(id.layer(), offset, target));
        batch.add(id.imageId(), image, List.of(new ByteRange(0, image.sizeBytes())));
    }

    PartLayout layout() throws IOException {
        PartLayout known = layout.get();
        return known != null ? known : remember(PartLayout.read(id.imageId(), image()));
    }

    /** Empty if only the bucket could tell. */
    Optional<PartLayout> layoutAtHand() throws IOException {
        PartLayout known = layout.get();
        return known != null || needsBucket() ? Optional.ofNullable(known) : Optional.of(layout());
    }

    private PartLayout remember(PartLayout known) {
        layout = new SoftReference<>(known);
        return known;
    }
}
