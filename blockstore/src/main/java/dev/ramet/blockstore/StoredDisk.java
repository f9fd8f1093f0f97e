package dev.ramet.blockstore;

import dev.ramet.blockstore.overlay.Content;
import dev.ramet.blockstore.overlay.OverlayWriter;
import dev.ramet.blockstore.overlay.Overlays;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Writable content under a disk id. It gets a new overlay at the first write after its creation, a seal or a restart. */
final class StoredDisk implements Disk, Volume {
    private static final long NEARLY_FULL_BYTES = 1 << 20;

    private final Surroundings store;
    private final String id;
    private final long sizeBytes;

    /** Guards the three fields below. It is never held during a sync, so a slow flush delays no seal. */
    private final ReadWriteLock lock = new ReentrantReadWriteLock();

    private Content sealed;
    private @Nullable OverlayWriter writer;
    private @Nullable String retiredBecause;

    /** Counts the changes that need a flush to write records, and not only to sync overlays. */
    private final AtomicLong recordChanges = new AtomicLong(1);

    private final Object flushMonitor = new Object();
    private long flushedRecordChanges;

    /** What a disk uses of its store. */
    record Surroundings(
            Path directory, Overlays overlays, Namespace<StoredDisk> disks, Namespace<StoredImage> images) {}

    private record FlushPoint(Content content, long recordChanges) {}

    private interface Change {
        void applyTo(OverlayWriter writer) throws IOException;
    }

    StoredDisk(Surroundings store, String id, Content content) {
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
            FlushPoint point = holding(lock.readLock(), () -> new FlushPoint(content(), recordChanges.get()));
            try {
                if (point.recordChanges() == flushedRecordChanges) {
                    store.overlays().sync(point.content());
                } else {
                    flushWithRecords(point.content());
                    flushedRecordChanges = point.recordChanges();
                }
            } catch (IOException e) {
                throw explain(e);
            }
        }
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

    private StoredImage sealAs(String imageId) throws IOException {
        Content content = content();
        store.images().records().write(imageId, content);
        content.retain();
        sealed = content;
        writer = null;
        return new StoredImage(imageId, content, false);
    }

    private void flushWithRecords(Content content) throws IOException {
        // Listed first: an image that is sealed during the sync may hold writes that the sync missed.
        Predicate<Content> covered = content.covers();
        List<StoredImage> beneath = store.images().intact().stream()
                .filter(image -> !image.isDurable() && covered.test(image.content()))
                .toList();
        store.overlays().sync(content);
        for (StoredImage image : beneath) {
            image.persistIn(store.images());
        }
        store.disks().persist(id, this, content);
    }

    private void change(long offset, long length, Change change) throws IOException {
        Objects.checkFromIndexSize(offset, length, sizeBytes);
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
        recordChanges.incrementAndGet();
        sealed.release();
        sealed = added.content();
        return added;
    }

    private void holding(Lock held, Step.Action action) throws IOException {
        holding(held, action.asStep());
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

    /** Java hides errno, and the C library may translate its text; hence the look at the free space. */
    private IOException explain(IOException failure) {
        String message = String.valueOf(failure.getMessage());
        boolean full = message.contains("No space left on device")
                || message.contains("Disk quota exceeded")
                || store.directory().toFile().getUsableSpace() < NEARLY_FULL_BYTES;
        return full
                ? new StorageFullException("the host has no room for disk " + id + ": " + message, failure)
                : failure;
    }
}
