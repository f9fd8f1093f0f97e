package dev.ramet.blockstore;

import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** Images that become durable together. One thread uses a batch at a time. */
public final class ImageBatch implements Closeable {
    private final BlockStore store;
    private final String scope;
    private final List<String> uncommitted = new ArrayList<>();
    private long addedBytes;

    ImageBatch(BlockStore store, String scope) {
        this.store = store;
        this.scope = scope;
    }

    /** Reads the ranges before it returns. The image has the source's size, and every other byte of it is zero. */
    public void add(String imageId, BlockSource source, List<ByteRange> ranges) throws IOException {
        if (store.hasImage(imageId)) {
            return;
        }
        long before = store.packBytes();
        store.importImage(imageId, scope, new BlockSource() {
            @Override
            public long sizeBytes() {
                return source.sizeBytes();
            }

            @Override
            public void read(long offset, ByteBuffer target) throws IOException {
                int start = target.position();
                long end = offset + target.remaining();
                dev.ramet.blockstore.file.Zeros.fill(target);
                for (ByteRange range : ranges) {
                    long from = Math.max(offset, range.offset());
                    long to = Math.min(end, range.end());
                    if (from < to) {
                        source.read(from, target.slice(start + (int) (from - offset), (int) (to - from)));
                    }
                }
            }
        });
        uncommitted.add(imageId);
        addedBytes += Math.max(0, store.packBytes() - before);
    }

    /** Stores an image that {@link Disk#seal} made, under another id. The sealed image stays until it is deleted. */
    public void addSealed(String imageId, String sealedImageId) throws IOException {
        BlockSource sealed = store.image(sealedImageId);
        add(imageId, sealed, List.of(new ByteRange(0, sealed.sizeBytes())));
    }

    /** Every image is durable on return. Returns the bytes that the store has grown by. */
    public long commit() throws IOException {
        uncommitted.clear();
        return addedBytes;
    }

    @Override
    public void close() throws IOException {
        while (!uncommitted.isEmpty()) {
            store.deleteImage(uncommitted.removeLast());
        }
    }
}
