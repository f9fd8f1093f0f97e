package dev.ramet.blockstore;

import dev.ramet.blockstore.file.Task;
import dev.ramet.blockstore.overlay.Content;
import dev.ramet.blockstore.overlay.OverlayWriter;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Writable content under a disk id. It gets a new overlay at the first write after its creation, a seal or a restart. */
final class StoredDisk implements Disk, Volume {
    private final StoreParts store;
    private final String id;
    private final long sizeBytes;

    /** Guards the four fields below. It is never held during a sync, so a slow flush delays no seal. */
    private final ReadWriteLock lock = new ReentrantReadWriteLock();

    private volatile Content sealed;
    private String ownTopName = "";
    private @Nullable OverlayWriter writer;
    private @Nullable String retiredBecause;

    /** Counts the changes that need a flush to write records, and not only to sync overlays. */
    private final AtomicLong recordChanges = new AtomicLong(1);

    private final Object flushMonitor = new Object();
    private long flushedRecordChanges;

    private record FlushPoint(Content content, long recordChanges) {}

    private interface Change {
        void applyTo(OverlayWriter writer) throws IOException;
    }

    StoredDisk(StoreParts store, String id, Content content) {
        this.store = store;
        this.id = id;
        this.sizeBytes = content.sizeBytes();
        this.sealed = content;
    }

    @Override
    public long sizeBytes() {
        return sizeBytes;
    }

    @Override
    public void read(long offset, ByteBuffer target) throws IOException {
        Objects.checkFromIndexSize(offset, target.remaining(), sizeBytes);
        holding(lock.readLock(), () -> {
            content().read(offset, target);
        });
    }

    @Override
    public void write(long offset, ByteBuffer source) throws IOException {
        change(offset, source.remaining(), top -> top.write(offset, source));
    }

    @Override
    public void writeZeros(long offset, long length) throws IOException {
        change(offset, length, top -> top.writeZeros(offset, length));
    }

    @Override
    public void seal(String imageId) throws IOException {
        store.images().create(imageId, () -> holding(lock.writeLock(), () -> sealAs(imageId)));
        // Only now that the image is listed, or a concurrent flush would miss it and so would every later one.
        recordChanges.incrementAndGet();
    }

    @Override
    public void flush() throws IOException {
        synchronized (flushMonitor) {
            FlushPoint point = inspect(content -> {
                content.retain();
                return new FlushPoint(content, recordChanges.get());
            });
            try {
                if (point.recordChanges() == flushedRecordChanges) {
                    store.overlays().sync(point.content());
                } else {
                    flushWithRecords(point.content());
                    flushedRecordChanges = point.recordChanges();
                }
            } catch (IOException e) {
                throw explain(e);
            } finally {
                point.content().release();
            }
        }
    }

    @Override
    public Content outline() {
        return sealed;
    }

    @Override
    public void reshape(UnaryOperator<Content> change) throws IOException {
        Optional<Content> replaced = holding(lock.writeLock(), () -> replaceContent(change));
        if (replaced.isPresent()) {
            // Deleting a large file is slow, so it is not done under the lock.
            replaced.get().release();
            if (store.disks().records().hasDurable(id)) {
                // What the durable record names stays until another has taken its place.
                flush();
            }
        }
    }

    /** Writes wait while the function runs. */
    <T> T inspect(Function<Content, T> function) throws IOException {
        return holding(lock.readLock(), () -> function.apply(content()));
    }

    @Override
    public Content retire(String reason) {
        lock.writeLock().lock();
        try {
            retiredBecause = reason;
            return content();
        } finally {
            lock.writeLock().unlock();
        }
    }

    private Content content() {
        return writer == null ? sealed : writer.content();
    }

    private Optional<Content> replaceContent(UnaryOperator<Content> change) throws IOException {
        Content old = content();
        Content changed = change.apply(old);
        if (changed.equals(old)) {
            return Optional.empty();
        }
        store.disks().records().write(id, changed);
        changed.retain();
        sealed = changed;
        if (writer != null) {
            writer.continueWith(changed);
        }
        recordChanges.incrementAndGet();
        return Optional.of(old);
    }

    private StoredImage sealAs(String imageId) throws IOException {
        Content content = content();
        try {
            store.images().records().write(imageId, content);
        } catch (IOException e) {
            throw explain(e);
        }
        content.retain();
        sealed = content;
        writer = null;
        return new StoredImage(store, imageId, content, false, ownTopName);
    }

    private void flushWithRecords(Content content) throws IOException {
        List<StoredImage> beneath = store.images().intact().stream()
                .filter(image -> !image.isDurable() && content.descendsFrom(image.outline()))
                .toList();
        store.overlays().sync(content);
        for (StoredImage image : beneath) {
            image.persist();
        }
        store.disks().ifListed(id, this, () -> store.disks().records().writeDurably(Map.of(id, content), List.of()));
    }

    private void change(long offset, long length, Change change) throws IOException {
        Objects.checkFromIndexSize(offset, /* size= */ length, /* length= */ sizeBytes);
        if (length == 0) {
            return;
        }
        try {
            holding(lock.writeLock(), () -> {
                change.applyTo(writer == null ? addOverlay() : writer);
            });
        } catch (IOException e) {
            throw explain(e);
        }
    }

    private OverlayWriter addOverlay() throws IOException {
        OverlayWriter added = store.overlays().create(sealed);
        try {
            store.disks().records().write(id, added.content());
        } catch (IOException e) {
            added.content().release();
            throw e;
        }
        writer = added;
        ownTopName = added.content().topName();
        recordChanges.incrementAndGet();
        sealed.release();
        sealed = added.content();
        return added;
    }

    private void holding(Lock held, Task task) throws IOException {
        holding(held, Step.of(task));
    }

    private <T> T holding(Lock held, Step<T> step) throws IOException {
        held.lock();
        try {
            if (retiredBecause != null) {
                throw Volume.retired("disk", id, retiredBecause);
            }
            return step.run();
        } finally {
            held.unlock();
        }
    }

    private IOException explain(IOException failure) {
        return store.explain("disk " + id, failure);
    }
}
