package dev.ramet.hostd.machine;

import dev.ramet.blockstore.BlockDevice;
import dev.ramet.blockstore.Disk;
import dev.ramet.blockstore.StorageFullException;
import dev.ramet.hostd.failure.LastSeen;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A disk as a guest gets it: a write waits while the host's disk is full, and any other error ends the VM. */
final class GuestDisk implements BlockDevice {
    private static final Logger LOG = LoggerFactory.getLogger(GuestDisk.class);
    private static final Duration RETRY_INTERVAL = Duration.ofMillis(250);

    private interface Access {
        void run() throws IOException;
    }

    private final Disk disk;
    private final CompletableFuture<String> ended;
    private final Runnable onFull;
    private final AtomicInteger waitingForRoom = new AtomicInteger();
    private final AtomicLong flushes = new AtomicLong();
    private final LastSeen stall = new LastSeen();

    /** {@code ended} is the VM's end, which this both watches and brings about. */
    GuestDisk(Disk disk, CompletableFuture<String> ended, Runnable onFull) {
        this.disk = disk;
        this.ended = ended;
        this.onFull = onFull;
    }

    @Override
    public long sizeBytes() {
        return disk.sizeBytes();
    }

    @Override
    public void read(long offset, ByteBuffer target) throws IOException {
        access(() -> disk.read(offset, target));
    }

    @Override
    public void write(long offset, ByteBuffer source) throws IOException {
        access(() -> disk.write(offset, source.duplicate()));
        source.position(source.limit());
    }

    @Override
    public void writeZeros(long offset, long length) throws IOException {
        access(() -> disk.writeZeros(offset, length));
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

    /** Notes that the guest may have been waiting for its disk until now. */
    void noteStall() {
        stall.note();
    }

    Optional<Duration> stallAge() {
        return isWaitingForRoom() ? Optional.of(Duration.ZERO) : stall.age();
    }

    void seal(String imageId) throws IOException {
        disk.seal(imageId);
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
            access.run();
            return true;
        } catch (StorageFullException e) {
            if (ended.isDone()) {
                throw e;
            }
            return false;
        } catch (IOException | RuntimeException e) {
            ended.complete("its disk failed: " + e.getMessage());
            throw e;
        }
    }
}
