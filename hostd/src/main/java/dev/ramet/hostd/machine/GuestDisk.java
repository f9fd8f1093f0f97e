package dev.ramet.hostd.machine;

import static dev.ramet.pager.layout.PageRun.PAGE_BYTES;

import dev.ramet.blockstore.BlockDevice;
import dev.ramet.blockstore.BucketUnavailableException;
import dev.ramet.blockstore.Disk;
import dev.ramet.blockstore.StorageFullException;
import dev.ramet.hostd.failure.LastSeen;
import dev.ramet.hostd.vmm.MachineSize;
import dev.ramet.pager.layer.SlowReads;
import dev.ramet.pager.layout.PageRun;
import dev.ramet.pager.layout.PageSet;
import dev.ramet.pager.layout.TouchedPages;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A disk as a guest gets it: it waits while the host's disk is full or the bucket is away. Any other error ends the VM. */
final class GuestDisk implements BlockDevice {
    private static final Logger LOG = LoggerFactory.getLogger(GuestDisk.class);
    private static final Duration RETRY_INTERVAL = Duration.ofMillis(250);
    private static final long MOST_TOUCHED_BYTES = 32 * MachineSize.MIB;

    private interface Access {
        void run(Disk disk) throws IOException;
    }

    interface Replacer {
        Disk replace(Disk old) throws IOException;
    }

    private final long sizeBytes;
    private final ReadWriteLock replacing = new ReentrantReadWriteLock();
    private final TouchedPages touched = new TouchedPages(MOST_TOUCHED_BYTES);
    private volatile @Nullable Disk disk;
    private final CompletableFuture<String> ended;
    private final Runnable onFull;
    private final AtomicInteger waitingForRoom = new AtomicInteger();
    private final AtomicInteger waitingForBucket = new AtomicInteger();
    private final AtomicLong flushes = new AtomicLong();
    private final LastSeen stall = new LastSeen();
    private final boolean hasBucket;
    private final SlowReads accesses = new SlowReads();

    /** It is blank until a disk is inserted. {@code ended} is the VM's end, which this both watches and brings about. */
    GuestDisk(long sizeBytes, CompletableFuture<String> ended, Runnable onFull, boolean hasBucket) {
        this.hasBucket = hasBucket;
        this.sizeBytes = sizeBytes;
        this.ended = ended;
        this.onFull = onFull;
    }

    void insert(Disk inserted) {
        disk = inserted;
    }

    /** Puts a disk with the same content in its place, between two accesses. */
    void replace(Replacer replacer) throws IOException {
        replacing.writeLock().lock();
        try {
            disk = replacer.replace(inserted());
        } finally {
            replacing.writeLock().unlock();
        }
    }

    /** What the guest read first. */
    PageSet touched() {
        return touched.pages();
    }

    @Override
    public long sizeBytes() {
        return sizeBytes;
    }

    @Override
    public void read(long offset, ByteBuffer target) throws IOException {
        if (disk == null) {
            // QEMU looks for a partition table as it starts.
            target.put(new byte[target.remaining()]);
        } else if (target.hasRemaining()) {
            touched.add(new PageRun(offset / PAGE_BYTES, Math.ceilDiv(offset + target.remaining(), PAGE_BYTES)));
            access(own -> own.read(offset, target.duplicate()));
            target.position(target.limit());
        }
    }

    @Override
    public void write(long offset, ByteBuffer source) throws IOException {
        access(own -> own.write(offset, source.duplicate()));
        source.position(source.limit());
    }

    @Override
    public void writeZeros(long offset, long length) throws IOException {
        access(own -> own.writeZeros(offset, length));
    }

    /**
     * An answered write already survives hostd, and a power loss ends the VM anyway. A real flush would buy nothing,
     * and would put an fsync in every fork's pause.
     */
    @Override
    public void flush() {
        flushes.incrementAndGet();
    }

    long flushes() {
        return flushes.get();
    }

    boolean isWaitingForRoom() {
        return waitingForRoom.get() > 0;
    }

    boolean isWaitingForBucket() {
        return waitingForBucket.get() > 0;
    }

    boolean hasBucket() {
        return hasBucket;
    }

    /** As {@link SlowReads#age}. Always empty without a bucket. */
    Optional<Duration> slowAccessAge() {
        return accesses.age();
    }

    /** Notes that the guest may have been waiting for its disk until now. */
    void noteStall() {
        stall.note();
    }

    Optional<Duration> stallAge() {
        return isWaitingForRoom() || isWaitingForBucket() ? Optional.of(Duration.ZERO) : stall.age();
    }

    void seal(String imageId) throws IOException {
        inserted().seal(imageId);
    }

    private Disk inserted() throws IOException {
        return Optional.ofNullable(disk).orElseThrow(() -> new IOException("the VM has no disk yet"));
    }

    private void access(Access access) throws IOException {
        if (hadRoom(access)) {
            return;
        }
        LOG.warn("A guest's write is waiting for room on the host's disk");
        waitingForRoom.incrementAndGet();
        try {
            do {
                onFull.run();
                LockSupport.parkNanos(RETRY_INTERVAL.toNanos());
            } while (!hadRoom(access));
        } finally {
            noteStall();
            waitingForRoom.decrementAndGet();
        }
    }

    private boolean hadRoom(Access access) throws IOException {
        try {
            return tryOnce(access);
        } catch (BucketUnavailableException e) {
            LOG.warn("A guest is waiting for a block: {}", e.getMessage());
            waitingForBucket.incrementAndGet();
            try {
                return tryUntilBucketAnswers(access);
            } finally {
                noteStall();
                waitingForBucket.decrementAndGet();
            }
        }
    }

    private boolean tryUntilBucketAnswers(Access access) throws IOException {
        while (!ended.isDone()) {
            LockSupport.parkNanos(RETRY_INTERVAL.toNanos());
            try {
                return tryOnce(access);
            } catch (BucketUnavailableException e) {
                LOG.debug("Still waiting for a block", e);
            }
        }
        throw new IOException("the VM ended while it was waiting for the bucket");
    }

    /** False if there was no room. */
    private boolean tryOnce(Access access) throws IOException {
        replacing.readLock().lock();
        try (var _ = hasBucket ? accesses.begin() : null) {
            access.run(inserted());
            return true;
        } catch (StorageFullException e) {
            if (ended.isDone()) {
                throw e;
            }
            return false;
        } catch (BucketUnavailableException e) {
            throw e;
        } catch (IOException | RuntimeException e) {
            ended.complete("its disk failed: " + e.getMessage());
            throw e;
        } finally {
            replacing.readLock().unlock();
        }
    }
}
