package dev.ramet.hostd.garbage;

import com.google.common.collect.Comparators;
import dev.ramet.blockstore.BlockStore;
import dev.ramet.hostd.chore.Chore;
import dev.ramet.hostd.failure.LastSeen;
import dev.ramet.hostd.vmm.MachineSize;
import dev.ramet.pager.HostMemory;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.LongSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Gives back layer pages and chunks in the background. It is told what happened, and decides when. */
public final class GarbageCollector {
    private static final Logger LOG = LoggerFactory.getLogger(GarbageCollector.class);
    private static final Duration RECLAIM_DELAY = Duration.ofMillis(200);
    private static final Duration COLLECT_DELAY = Duration.ofSeconds(5);
    private static final Duration MERGE_DELAY = Duration.ofMinutes(1);

    /** A collection costs more as the store grows, and gets no more than this share of the time. */
    private static final int COLLECT_TIME_DIVISOR = 20;

    private static final long FULL_BYTES = MachineSize.MIB;
    private static final long NEARLY_FULL_BYTES = 64 * MachineSize.MIB;

    private final BlockStore blocks;
    private final HostMemory memory;
    private final LongSupplier freeDiskBytes;
    private final Chore reclaiming;
    private final Chore collecting = new Chore("collect chunks", this::collectInBackground);
    private final AtomicBoolean diskWasFull = new AtomicBoolean();
    private final LastSeen shortage = new LastSeen();

    public GarbageCollector(BlockStore blocks, HostMemory memory, LongSupplier freeDiskBytes) {
        this.blocks = blocks;
        this.memory = memory;
        this.freeDiskBytes = freeDiskBytes;
        this.reclaiming = new Chore("reclaim layer pages", this::reclaim);
    }

    /** Begins with what the last hostd left. */
    public void start() {
        noteMemoryFreed();
        noteDeletion();
        reclaiming.start();
        collecting.start();
    }

    /** A capture hides pages, and leaves an overlay or a small pack that a collection merges. */
    public void noteCapture() {
        noteMemoryFreed();
        collectWithin(MERGE_DELAY);
    }

    public void noteMemoryFreed() {
        reclaiming.requestWithin(RECLAIM_DELAY);
    }

    public void noteDeletion() {
        if (freeDiskBytes.getAsLong() < NEARLY_FULL_BYTES) {
            noteDiskFull();
        } else {
            collectWithin(COLLECT_DELAY);
        }
    }

    private void collectWithin(Duration delay) {
        collecting.requestWithin(Comparators.max(delay, collecting.lastTook().multipliedBy(COLLECT_TIME_DIVISOR)));
    }

    public boolean isDiskFull() {
        return freeDiskBytes.getAsLong() < FULL_BYTES;
    }

    public Optional<Duration> diskShortageAge() {
        return shortage.age();
    }

    public void noteDiskFull() {
        shortage.note();
        diskWasFull.set(true);
        collecting.requestWithin(collecting.lastTook());
    }

    public BlockStore.Collected collectNow(boolean thorough) throws IOException {
        reclaim();
        return blocks.collect(thorough);
    }

    private void reclaim() throws IOException {
        if (memory.releaseBacking()) {
            noteDeletion();
        }
        memory.reclaim();
    }

    private void collectInBackground() throws IOException {
        long freedBytes = blocks.collect(diskWasFull.getAndSet(false)).freedBytes();
        if (freedBytes > 0) {
            LOG.info("Freed {} bytes of the block store", freedBytes);
        }
    }
}
