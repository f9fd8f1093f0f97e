package dev.ramet.blockstore.overlay;

import dev.ramet.blockstore.file.FilePool;
import java.io.IOException;
import java.io.SyncFailedException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * One sparse file: a header, each written block at its own offset, and a log of which blocks those are.
 *
 * <p>The kernel may write a log record back before the data that it describes. So the whole log counts only during the
 * boot that wrote it, when the page cache vouches for both. After that only the part that the header calls durable
 * counts, and the header advances only after a sync.
 */
final class Overlay implements Origin {
    static final int BLOCK_BYTES = 4096;

    private final FilePool files;
    private final Path path;
    private final @Nullable Overlay parent;
    private final AtomicInteger references = new AtomicInteger();
    private final AtomicBoolean dirty = new AtomicBoolean(true);
    private volatile OverlayHeader header;
    private volatile long records;
    private volatile boolean anchored;
    private @Nullable IOException syncFailure;

    Overlay(FilePool files, Path path, @Nullable Overlay parent, OverlayHeader header, long records) {
        this.files = files;
        this.path = path;
        this.parent = parent;
        this.header = header;
        this.records = records;
    }

    String name() {
        return path.getFileName().toString();
    }

    @Nullable
    Overlay parent() {
        return parent;
    }

    void read(long offset, ByteBuffer target) throws IOException {
        files.read(path, BLOCK_BYTES + offset, target);
    }

    void write(long offset, ByteBuffer source) throws IOException {
        writeFile(BLOCK_BYTES + offset, source);
    }

    /** Only one thread at a time may append. */
    void append(LogRecord change) throws IOException {
        long index = records;
        writeFile(header.recordOffset(index), change.encode());
        records = index + 1;
    }

    /** Makes the writes that have returned durable. Others may go on meanwhile. */
    synchronized void sync() throws IOException {
        long count = records;
        if (syncFailure != null) {
            throw new IOException("an earlier sync of " + path + " failed, so writes may be lost", syncFailure);
        }
        if (dirty.getAndSet(false)) {
            syncFile();
        }
        if (count > header.durableRecords()) {
            OverlayHeader advanced = header.withDurableRecords(count);
            files.write(path, 0, advanced.encode());
            syncFile();
            header = advanced;
        }
    }

    /** Whether this file's name, and everything beneath it, is known to be durable. */
    boolean isAnchored() {
        return anchored;
    }

    void markAnchored() {
        anchored = true;
    }

    boolean isRetained() {
        return references.get() > 0;
    }

    /** An overlay that is in use holds one reference to its parent. */
    void retain() {
        Overlay overlay = this;
        while (overlay != null && overlay.references.getAndIncrement() == 0) {
            overlay = overlay.parent;
        }
    }

    /** Deletes every overlay, from this one down, that nothing else uses. */
    void release() throws IOException {
        Overlay overlay = this;
        while (overlay != null && overlay.references.decrementAndGet() == 0) {
            files.delete(overlay.path);
            overlay = overlay.parent;
        }
    }

    private void writeFile(long position, ByteBuffer source) throws IOException {
        try {
            files.write(path, position, source);
        } finally {
            // Afterwards, so that a sync that runs during the write cannot clear it.
            dirty.set(true);
        }
    }

    private void syncFile() throws IOException {
        try {
            files.syncData(path);
        } catch (SyncFailedException e) {
            // Linux marks the pages clean after a failed sync, so a second attempt would falsely succeed.
            syncFailure = e;
            throw e;
        } catch (IOException e) {
            dirty.set(true);
            throw e;
        }
    }
}
