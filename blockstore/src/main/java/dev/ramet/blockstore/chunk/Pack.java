package dev.ramet.blockstore.chunk;

import static java.nio.file.StandardOpenOption.READ;

import dev.ramet.blockstore.file.FilePool;
import dev.ramet.blockstore.file.OpenFile;
import java.io.IOException;
import java.io.SyncFailedException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/**
 * An immutable file: stored chunks of one scope, end to end, then their index.
 *
 * <p>A pack gets its name before it is synced, so whoever relies on one syncs it first. A batch pins the packs that it
 * relies on. A sweep may condemn only a pack that nobody has pinned since the sweep began.
 */
final class Pack {
    private final FilePool files;
    private final Path path;
    private final PackIndex index;
    private final long sizeBytes;

    /** The chunks whose last read failed. */
    private final BitSet suspects = new BitSet(0);

    /** For each chunk, the CRC-32C of stored bytes that were found to have its name, or zero. */
    private final int[] verifiedChecksums;

    private int pins;
    private boolean pinnedSinceSweepBegan;
    private boolean shared;
    private boolean condemned;

    private final Object syncMonitor = new Object();
    private volatile boolean synced;
    private volatile boolean anchored;
    private volatile @Nullable IOException syncFailure;

    private Pack(FilePool files, Path path, PackIndex index, long sizeBytes) {
        this.files = files;
        this.path = path;
        this.index = index;
        this.sizeBytes = sizeBytes;
        this.verifiedChecksums = new int[index.size()];
    }

    /** For start-up, once the directory has been synced. */
    static Pack load(FilePool files, Path path) throws IOException {
        try (OpenFile file = new OpenFile(path, READ)) {
            Pack pack = new Pack(files, path, PackIndex.read(path, file), file.sizeBytes());
            pack.anchored = true;
            return pack;
        }
    }

    /** The result is pinned once, for its writer. */
    static Pack written(FilePool files, Path path, PackIndex index, long sizeBytes) {
        Pack pack = new Pack(files, path, index, sizeBytes);
        pack.pins = 1;
        return pack;
    }

    Path path() {
        return path;
    }

    PackIndex index() {
        return index;
    }

    long sizeBytes() {
        return sizeBytes;
    }

    void readStored(PackIndex.Entry entry, ByteBuffer target) throws IOException {
        files.read(path, entry.offset(), target);
    }

    synchronized boolean wasVerifiedWith(int number, int checksum) {
        return checksum != 0 && verifiedChecksums[number] == checksum;
    }

    synchronized void markVerified(int number, int checksum) {
        verifiedChecksums[number] = checksum;
        suspects.clear(number);
    }

    synchronized boolean isSuspect(int number) {
        return suspects.get(number);
    }

    synchronized boolean hasSuspects() {
        return !suspects.isEmpty();
    }

    synchronized void markSuspect(int number) {
        suspects.set(number);
    }

    /** False if the pack must not be relied on. */
    synchronized boolean pin() {
        if (condemned || syncFailure != null) {
            return false;
        }
        pins++;
        pinnedSinceSweepBegan = true;
        shared = true;
        return true;
    }

    synchronized void unpin() {
        pins--;
    }

    /** Whether no batch is using the pack. */
    synchronized boolean beginSweep() {
        pinnedSinceSweepBegan = pins > 0;
        return !pinnedSinceSweepBegan;
    }

    synchronized boolean isPinnedSinceSweepBegan() {
        return pinnedSinceSweepBegan;
    }

    synchronized boolean condemnForSweep() {
        condemned = !pinnedSinceSweepBegan;
        return condemned;
    }

    /** Succeeds unless another batch has ever relied on the pack. */
    synchronized boolean condemnForWriter() {
        condemned = !shared;
        return condemned;
    }

    synchronized boolean isCondemned() {
        return condemned;
    }

    boolean isSynced() {
        return synced;
    }

    void sync() throws IOException {
        synchronized (syncMonitor) {
            if (syncFailure != null) {
                throw new IOException("an earlier sync failed: " + syncFailure.getMessage(), syncFailure);
            }
            try {
                if (!synced) {
                    files.syncData(path);
                    synced = true;
                }
            } catch (SyncFailedException e) {
                // Linux marks the pages clean after a failed sync, so a second attempt would falsely succeed.
                syncFailure = e;
                throw e;
            }
        }
    }

    /** Whether the file's name is known to be durable. */
    boolean isAnchored() {
        return anchored;
    }

    void markAnchored() {
        anchored = true;
    }
}
