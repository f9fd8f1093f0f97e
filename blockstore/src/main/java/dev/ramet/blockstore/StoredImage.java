package dev.ramet.blockstore;

import dev.ramet.blockstore.overlay.Content;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Immutable content under an image id. */
final class StoredImage implements BlockSource, Volume {
    private final String id;
    private final Content content;
    private volatile boolean durable;
    private volatile @Nullable String retiredBecause;

    StoredImage(String id, Content content, boolean durable) {
        this.id = id;
        this.content = content;
        this.durable = durable;
    }

    @Override
    public long sizeBytes() {
        return content.sizeBytes();
    }

    @Override
    public void read(long offset, ByteBuffer target) throws IOException {
        Objects.checkFromIndexSize(offset, target.remaining(), sizeBytes());
        checkUsable();
        content.read(offset, target);
    }

    @Override
    public synchronized Content retire(String reason) {
        retiredBecause = reason;
        return content;
    }

    /** A new reference to the content, which a concurrent deletion cannot take away. */
    synchronized Content retain() throws IOException {
        checkUsable();
        content.retain();
        return content;
    }

    Content content() {
        return content;
    }

    boolean isDurable() {
        return durable;
    }

    /** The content must be durable already. */
    void persistIn(Namespace<StoredImage> images) throws IOException {
        images.persist(id, this, content);
        durable = true;
    }

    private void checkUsable() throws IOException {
        String reason = retiredBecause;
        if (reason != null) {
            throw Volume.retired("image", id, reason);
        }
    }
}
