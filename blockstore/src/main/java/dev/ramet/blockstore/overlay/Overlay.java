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
    private final String name;
    private final AtomicInteger references = new AtomicInteger();
    private final AtomicBoolean dirty = new AtomicBoolean(true);
    private volatile OverlayHeader header;
    private volatile long records;
    private volatile long storedBlocks;
    private volatile boolean anchored;
    private @Nullable IOException syncFailure;

    Overlay(FilePool files, Path path, OverlayHeader header, long records) {
        this.files = files;
        this.path = path;
        this.name = path.getFileName().toString();
        this.header = header;
        this.records = records;
    }

    String name() {
        return name;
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

    /** Only for the thread that appends or loads. */
    void setStoredBlocks(long blocks) {
        storedBlocks = blocks;
    }

    /** The blocks of data in the file, whether or not a later overlay hides them. */
    long storedBlocks() {
        return storedBlocks;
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

    /** Whether this file's name is known to be durable. */
    boolean isAnchored() {
        return anchored;
    }

    void markAnchored() {
        anchored = true;
    }

    boolean isRetained() {
        return references.get() > 0;
    }

    void retain() {
        references.incrementAndGet();
    }

    /** The last release deletes the file. */
    void release() throws IOException {
        if (references.decrementAndGet() == 0) {
            files.delete(path);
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
