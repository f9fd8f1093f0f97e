package dev.ramet.hostd.snapshot;

import static java.util.stream.Collectors.toSet;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import dev.ramet.blockstore.BlockStore;
import dev.ramet.blockstore.BucketTier;
import dev.ramet.blockstore.DamagedDataException;
import dev.ramet.blockstore.ImageBatch;
import dev.ramet.blockstore.bucket.Entry;
import dev.ramet.hostd.capture.Captures;
import dev.ramet.hostd.failure.HostException;
import dev.ramet.hostd.failure.HostException.Kind;
import dev.ramet.hostd.failure.Tombstones;
import dev.ramet.hostd.garbage.GarbageCollector;
import dev.ramet.hostd.garbage.StorageMeter;
import dev.ramet.hostd.vmm.HostCpu;
import dev.ramet.pager.HostMemory;
import dev.ramet.pager.SavedMemory;
import dev.ramet.proto.phase.Phase;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The snapshots on disk. One exists while its record does, which is written last and deleted first. The images of a
 * deleted one stay for as long as a restore holds them.
 */
public final class Snapshots {
    private static final Logger LOG = LoggerFactory.getLogger(Snapshots.class);

    /** A snapshot whose images stay until this is closed. */
    record Held(String id, Snapshot.Whole snapshot, SnapshotRecord record, Closeable hold) implements Closeable {
        @Override
        public void close() throws IOException {
            hold.close();
        }
    }

    private final SnapshotFolder folder;
    private final BlockStore blocks;
    private final HostMemory memory;
    private final GarbageCollector garbage;
    private final HostCpu cpu;
    private final @Nullable BucketCopies copies;
    private final Map<String, Snapshot> stored = new LinkedHashMap<>();
    private final Map<String, Snapshot> deletedButHeld = new HashMap<>();
    private final Multiset<String> holds = HashMultiset.create();
    private final Tombstones deleted = new Tombstones();

    /** {@code copies} is null if there is no bucket. */
    public Snapshots(
            Path directory,
            BlockStore blocks,
            HostMemory memory,
            GarbageCollector garbage,
            HostCpu cpu,
            @Nullable BucketCopies copies)
            throws IOException {
        this.copies = copies;
        this.folder = new SnapshotFolder(directory);
        this.blocks = blocks;
        this.memory = memory;
        this.garbage = garbage;
        this.cpu = cpu;
        for (String id : folder.recover()) {
            stored.put(id, recover(id));
        }
    }

    private Snapshot recover(String id) {
        try {
            SnapshotRecord record = SnapshotRecord.read(folder.file(id));
            long addedBytes = record.header().addedChunkBytes() + Files.size(folder.file(id));
            return new Snapshot.Whole(record.header().capture(), memory.retain(record.memory()), addedBytes);
        } catch (DamagedDataException e) {
            LOG.error("Snapshot {} is damaged: {}", id, e.getMessage());
            return new Snapshot.Damaged(String.valueOf(e.getMessage()));
        } catch (IOException e) {
            LOG.error("Snapshot {} cannot be read. No memory is collected until it is deleted: {}", id, e.toString());
            return new Snapshot.Unreadable(String.valueOf(e.getMessage()));
        }
    }

    /** Lets the pager free what nobody has claimed, as soon as every snapshot's claim is known. */
    public synchronized void finishRecovery() {
        if (stored.values().stream().noneMatch(Snapshot.Unreadable.class::isInstance)) {
            memory.finishRecovery();
        }
    }

    public synchronized Set<String> ids() {
        return Set.copyOf(stored.keySet());
    }

    public Set<String> diskImageIds() {
        return ids().stream().map(SnapshotNames::stored).collect(toSet());
    }

    /** Without those that were fetched, which count where they were saved. */
    public List<StorageMeter.StoredSnapshot> oldestFirst() {
        return inOrderOfArrival().stream()
                .filter(snapshot -> !snapshot.isFetched())
                .toList();
    }

    /** With those that were fetched. */
    public synchronized List<StorageMeter.StoredSnapshot> inOrderOfArrival() {
        List<StorageMeter.StoredSnapshot> found = new ArrayList<>();
        stored.forEach((id, snapshot) -> {
            if (snapshot instanceof Snapshot.Whole whole) {
                found.add(new StorageMeter.StoredSnapshot(
                        whole.capture().tenantId(), id, whole.imageIds(id), isFetched(id)));
            }
        });
        return found;
    }

    public synchronized Set<String> vmmVersions() {
        return stored.values().stream()
                .filter(Snapshot.Whole.class::isInstance)
                .map(snapshot -> ((Snapshot.Whole) snapshot).capture().vmm().version())
                .collect(toSet());
    }

    synchronized boolean exists(String id) {
        return stored.containsKey(id);
    }

    /** Whether some of its data may be in the bucket only, as is that of a sandbox which came from another host. */
    boolean needsBucket(String id) {
        if (copies == null) {
            return false;
        }
        Snapshot snapshot;
        synchronized (this) {
            snapshot = stored.get(id);
        }
        return isFetched(id)
                || (snapshot instanceof Snapshot.Whole whole
                        && whole.imageIds(id).stream().anyMatch(blocks::needsBucket));
    }

    private boolean isFetched(String id) {
        return copies != null && copies.stateOf(id).equals(Optional.of(BucketCopies.State.FETCHED));
    }

    /** Whether its record was found corrupt at start-up. */
    synchronized boolean hasDamagedRecord(String id) {
        return stored.get(id) instanceof Snapshot.Damaged;
    }

    boolean wasDeleted(String id) {
        return deleted.contains(id);
    }

    void requireNotDeleted(String id) {
        if (wasDeleted(id)) {
            throw new HostException(Kind.NOT_FOUND, "snapshot " + id + " was deleted");
        }
    }

    /** Empty if the snapshot has yet to be added. */
    synchronized OptionalLong addedBytes(String id) {
        requireNotDeleted(id);
        return exists(id) ? OptionalLong.of(whole(id).addedBytes()) : OptionalLong.empty();
    }

    /** Stores a capture durably, and returns the bytes that it added. Calls for one id must take turns. */
    long add(String id, Captures.Held capture) throws IOException {
        String scope = capture.record().tenantId();
        String imageId = SnapshotNames.stored(id);
        // A batch keeps an image that exists, and an earlier attempt's is of another instant.
        blocks.deleteImage(imageId);
        SavedMemory saved = null;
        try {
            long chunkBytes;
            // Closed before the record is written: closing can fail, and a failure takes the images away.
            try (ImageBatch batch = blocks.newBatch(scope)) {
                saved = memory.save(memory.open(capture.files().layers()), batch, scope);
                requireNotDeleted(id);
                batch.addSealed(imageId, capture.files().diskImageId());
                chunkBytes = batch.commit() + saved.addedBytes();
            }
            Phase.SAVE_STORED.reach();
            byte[] record = new SnapshotRecord(
                            new SnapshotHeader(capture.record(), cpu, chunkBytes),
                            saved.encode(),
                            Files.readAllBytes(capture.files().deviceState()))
                    .encode();
            Snapshot.Whole snapshot = new Snapshot.Whole(capture.record(), saved, chunkBytes + record.length);
            // Before the local record, whose existence then says that the save is complete.
            if (copies != null) {
                copies.upload(id, snapshot, record, this::wasDeleted);
            }
            publish(id, record, snapshot);
            return snapshot.addedBytes();
        } catch (IOException | RuntimeException e) {
            abandon(id, saved);
            throw e;
        }
    }

    /** Takes up a snapshot from the bucket. False if it has gone from there. Calls for one id must take turns. */
    boolean adopt(Entry entry, BucketTier tier) throws IOException {
        String id = entry.snapshotId();
        byte[] bytes = new byte[entry.record().remaining()];
        entry.record().duplicate().get(bytes);
        SnapshotRecord record = SnapshotRecord.decode(Path.of(id), bytes);
        // Before its images exist, so that nobody deletes one that a relative shares.
        SavedMemory saved = memory.retain(record.memory());
        try {
            blocks.deleteImage(SnapshotNames.stored(id));
            if (tier.adopt(entry)) {
                long addedBytes = record.header().addedChunkBytes() + bytes.length;
                publish(id, bytes, new Snapshot.Whole(record.header().capture(), saved, addedBytes));
                return true;
            }
        } catch (IOException | RuntimeException e) {
            abandon(id, saved);
            throw e;
        }
        abandon(id, saved);
        return false;
    }

    private void abandon(String id, @Nullable SavedMemory saved) throws IOException {
        if (saved != null) {
            saved.release();
        }
        deleteDisk(id);
        if (copies != null) {
            copies.forget(id);
        }
    }

    private void publish(String id, byte[] record, Snapshot snapshot) throws IOException {
        try {
            folder.writeDraft(id, record);
            synchronized (this) {
                requireNotDeleted(id);
                folder.publishDraft(id);
            }
            folder.sync();
            synchronized (this) {
                requireNotDeleted(id);
                stored.put(id, snapshot);
            }
        } catch (IOException | RuntimeException e) {
            folder.deleteDraft(id);
            if (folder.delete(id)) {
                folder.sync();
            }
            throw e;
        }
    }

    /** Another tenant's snapshot is as good as absent. */
    Held hold(String id, String tenantId) throws IOException {
        return hold(id, tenantId::equals);
    }

    Held hold(String id, Predicate<String> isAllowedTenant) throws IOException {
        synchronized (this) {
            requireNotDeleted(id);
            Snapshot.Whole snapshot = whole(id);
            if (!isAllowedTenant.test(snapshot.capture().tenantId())) {
                throw absent(id);
            }
            // Under the lock, so that no deletion takes the file away.
            SnapshotRecord record = readRecord(id);
            holds.add(id);
            return new Held(id, snapshot, record, () -> letGo(id));
        }
    }

    private SnapshotRecord readRecord(String id) throws IOException {
        if (!Files.exists(folder.file(id)) || !blocks.hasImage(SnapshotNames.stored(id))) {
            throw new DamagedDataException("its record or its disk is missing");
        }
        return SnapshotRecord.read(folder.file(id));
    }

    /** A VM would start well on such a disk, and die later as if by its own fault. */
    void requireIntactDisk(String id) {
        if (hasDamagedDisk(id)) {
            throw damaged(id, "a chunk of its disk is missing or corrupt");
        }
    }

    boolean hasDamagedDisk(String id) {
        return !blocks.isIntact(SnapshotNames.stored(id));
    }

    synchronized boolean hasDamagedMemory(String id) {
        return stored.get(id) instanceof Snapshot.Whole whole
                && !whole.memory().imageIds().stream().allMatch(blocks::isIntact);
    }

    /** Durable on return, and needs no free space. A save under way will fail. */
    void delete(String id) throws IOException {
        boolean hadRecord;
        synchronized (this) {
            hadRecord = folder.delete(id);
            deleted.add(id);
            holds.add(id);
            Snapshot snapshot = stored.remove(id);
            if (snapshot != null) {
                deletedButHeld.put(id, snapshot);
            }
        }
        // If this fails the record may come back, so its images stay held until the next start-up.
        if (hadRecord) {
            folder.sync();
        }
        letGo(id);
    }

    private void letGo(String id) throws IOException {
        Snapshot unneeded;
        synchronized (this) {
            holds.remove(id);
            unneeded = holds.contains(id) ? null : deletedButHeld.remove(id);
        }
        switch (unneeded) {
            case null -> {
                return;
            }
            case Snapshot.Whole whole -> whole.memory().release();
            case Snapshot.Unreadable _ -> finishRecovery();
            case Snapshot.Damaged _ -> {}
        }
        deleteDisk(id);
    }

    private void deleteDisk(String id) throws IOException {
        blocks.deleteImage(SnapshotNames.stored(id));
        garbage.noteDeletion();
    }

    private Snapshot.Whole whole(String id) {
        return switch (stored.get(id)) {
            case null -> throw absent(id);
            case Snapshot.Whole whole -> whole;
            case Snapshot.Damaged(String reason) -> throw damaged(id, reason);
            case Snapshot.Unreadable(String reason) -> throw damaged(id, reason);
        };
    }

    private static HostException absent(String id) {
        return new HostException(Kind.NOT_FOUND, "this host has no snapshot " + id);
    }

    static HostException damaged(String id, String reason) {
        return new HostException(Kind.DAMAGED, "snapshot " + id + " is damaged: " + reason);
    }
}
