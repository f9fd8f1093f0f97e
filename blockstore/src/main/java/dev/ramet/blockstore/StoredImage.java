package dev.ramet.blockstore;

import dev.ramet.blockstore.overlay.Content;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Immutable bytes under an image id. Its content is replaced only by one who has the id to itself. */
final class StoredImage implements BlockSource, Volume {
    private final StoreParts store;
    private final String id;
    private final String ownTopName;
    private volatile Content content;
    private volatile boolean durable;
    private volatile @Nullable Content foundDamaged;
    private @Nullable String retiredBecause;

    /** {@code ownTopName} is the last overlay that the sealed disk itself wrote, or empty. */
    StoredImage(StoreParts store, String id, Content content, boolean durable, String ownTopName) {
        this.store = store;
        this.id = id;
        this.content = content;
        this.durable = durable;
        this.ownTopName = ownTopName;
    }

    @Override
    public long sizeBytes() {
        return content.sizeBytes();
    }

    @Override
    public void read(long offset, ByteBuffer target) throws IOException {
        Objects.checkFromIndexSize(offset, target.remaining(), sizeBytes());
        Content held = retain();
        try {
            held.read(offset, target);
        } catch (DamagedDataException e) {
            foundDamaged = held;
            throw e;
        } finally {
            held.release();
        }
    }

    @Override
    public Content outline() {
        return content;
    }

    @Override
    public void reshape(UnaryOperator<Content> change) throws IOException {
        store.images().ifListed(id, this, () -> {
            Content changed = change.apply(content);
            if (changed.equals(content)) {
                return;
            }
            if (durable) {
                writeDurably(changed);
            } else {
                store.images().records().write(id, changed);
                replace(changed);
            }
        });
    }

    @Override
    public synchronized Content retire(String reason) {
        retiredBecause = reason;
        return content;
    }

    /** A new reference to the content, which a concurrent deletion cannot take away. */
    synchronized Content retain() throws IOException {
        if (retiredBecause != null) {
            throw Volume.retired("image", id, retiredBecause);
        }
        content.retain();
        return content;
    }

    String ownTopName() {
        return ownTopName;
    }

    boolean isIntact() {
        return !content.base().isDamaged() && !content.equals(foundDamaged);
    }

    boolean isDurable() {
        return durable;
    }

    void persist() throws IOException {
        store.images().ifListed(id, this, () -> writeDurably(content));
    }

    /** Takes on the content that the id's durable record names. */
    void adoptDurable(Content recorded) throws IOException {
        store.images().records().deleteUnsynced(id);
        durable = true;
        replace(recorded);
    }

    private void writeDurably(Content changed) throws IOException {
        store.overlays().sync(changed);
        store.images().records().writeDurably(Map.of(id, changed), List.of());
        adoptDurable(changed);
    }

    private void replace(Content changed) throws IOException {
        Content old = content;
        changed.retain();
        synchronized (this) {
            content = changed;
        }
        old.release();
    }
}
