package dev.ramet.hostd.machine;

import dev.ramet.blockstore.BlockDevice;
import dev.ramet.blockstore.StorageFullException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A disk as a guest gets it: a write waits while the host's disk is full, and any other error ends the VM. */
final class GuestDisk implements BlockDevice {
    private static final Logger LOG = LoggerFactory.getLogger(GuestDisk.class);
    private static final Duration RETRY_INTERVAL = Duration.ofSeconds(1);

    private interface Access {
        void run() throws IOException;
    }

    private final BlockDevice disk;
    private final CompletableFuture<String> ended;
    private final AtomicLong flushes = new AtomicLong();

    /** {@code ended} is the VM's end, which this both watches and brings about. */
    GuestDisk(BlockDevice disk, CompletableFuture<String> ended) {
        this.disk = disk;
        this.ended = ended;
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

    private void access(Access access) throws IOException {
        for (boolean first = true; ; first = false) {
            try {
                access.run();
                return;
            } catch (StorageFullException e) {
                if (ended.isDone()) {
                    throw e;
                }
                if (first) {
                    LOG.warn("A guest's write is waiting for room on the host's disk: {}", e.getMessage());
                }
                LockSupport.parkNanos(RETRY_INTERVAL.toNanos());
            } catch (IOException | RuntimeException e) {
                ended.complete("its disk failed: " + e.getMessage());
                throw e;
            }
        }
    }
}
