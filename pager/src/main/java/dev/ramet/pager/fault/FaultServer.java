package dev.ramet.pager.fault;

import static dev.ramet.pager.layout.PageRun.CHUNK_PAGES;

import dev.ramet.blockstore.BucketUnavailableException;
import dev.ramet.blockstore.DamagedDataException;
import dev.ramet.pager.layer.LayerStack;
import dev.ramet.pager.layer.MemoryFullException;
import dev.ramet.pager.layer.SlowReads;
import dev.ramet.pager.layout.PageRun;
import dev.ramet.pager.layout.PageSet;
import dev.ramet.pager.layout.TouchedPages;
import dev.ramet.pager.linux.Poller;
import dev.ramet.pager.linux.Userfaultfd;
import dev.ramet.pager.process.RamRegion;
import dev.ramet.pager.process.VmmRam;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Serves one VMM's faults on absent pages, by putting them back in their layer, where relatives share them again. The
 * kernel reports only holes, so a page that is present never comes here.
 */
public final class FaultServer {
    private static final Logger LOG = LoggerFactory.getLogger(FaultServer.class);

    /** While faults follow each other through memory, each reads twice as much as the last, up to this. */
    private static final long MOST_PAGES_AHEAD = 256;

    private static final long MOST_TOUCHED_BYTES = 128 << 20;
    private static final Duration ROOM_INTERVAL = Duration.ofMillis(50);

    private static final Duration BUCKET_INTERVAL = Duration.ofMillis(500);

    private static @Nullable Poller poller;

    private final VmmRam ram;
    private final LayerStack stack;
    private final Userfaultfd descriptor;
    private final Poller.Interest interest;
    private final TouchedPages touched = new TouchedPages(MOST_TOUCHED_BYTES);
    private final AtomicLong faults = new AtomicLong();
    private final SlowReads turns = new SlowReads();
    private PageRun lastRead = new PageRun(0, CHUNK_PAGES);
    private boolean serving;
    private boolean closed;
    private volatile boolean waitingForBucket;

    private FaultServer(VmmRam ram, LayerStack stack, Userfaultfd descriptor) throws IOException {
        this.ram = ram;
        this.stack = stack;
        this.descriptor = descriptor;
        this.interest = poller().in(descriptor.number());
    }

    /** Serves until the stack is dropped. Empty if the VMM has no userfaultfd, or this process cannot use one. */
    public static Optional<FaultServer> start(VmmRam ram, LayerStack stack) throws IOException {
        Optional<Userfaultfd> descriptor = Userfaultfd.own().isEmpty() ? Optional.empty() : Userfaultfd.of(ram.pid());
        if (descriptor.isEmpty()) {
            return Optional.empty();
        }
        FaultServer server = new FaultServer(ram, stack, descriptor.get());
        server.finishTurn();
        stack.onClose(server::close);
        return Optional.of(server);
    }

    private static synchronized Poller poller() throws IOException {
        if (poller == null) {
            poller = Poller.start("page-faults");
        }
        return poller;
    }

    /** Has holes in these pages, which are mapped on layers, wait for a refill instead of reading as zeros. */
    public synchronized void watch(PageSet pages) throws IOException {
        requireOpen();
        for (RamRegion region : ram.regions()) {
            for (PageRun run : pages.within(region.run())) {
                descriptor.register(region.addressOf(run.start()), run.lengthBytes());
            }
        }
    }

    /** Has every waiting thread fault again, as those must whose faults an earlier process never answered. */
    public synchronized void wakeAll() throws IOException {
        requireOpen();
        wake(stack.map().whole());
    }

    public long faults() {
        return faults.get();
    }

    /** Whether a thread of the VMM is asleep until this has read its page. */
    public synchronized boolean isServing() {
        return serving;
    }

    public boolean isWaitingForBucket() {
        return waitingForBucket;
    }

    /** As {@link SlowReads#age}. */
    public Optional<Duration> slowFaultAge() {
        return turns.age();
    }

    /** What the first faults made it read. */
    public PageSet touched() {
        return touched.pages();
    }

    private void takeTurn() {
        if (!beginTurn()) {
            return;
        }
        try (var _ = turns.begin()) {
            for (long address : descriptor.takeFaults()) {
                for (RamRegion region : ram.regions()) {
                    if (address >= region.address() && address < region.endAddress()) {
                        serve(region.pageAt(address));
                    }
                }
            }
        } catch (IOException e) {
            stack.lost().complete(e);
        } catch (RuntimeException e) {
            LOG.error("Cannot serve a fault of process {}", ram.pid(), e);
            stack.lost().complete(new IOException(e));
        } finally {
            finishTurn();
        }
    }

    private void serve(long page) throws IOException {
        faults.incrementAndGet();
        PageRun window = windowAround(page);
        touched.add(window);
        try {
            refill(window);
        } catch (DamagedDataException e) {
            // The damage may be in a neighbour, which the guest may never need.
            refill(new PageRun(page, page + 1));
        }
        wake(window);
    }

    private PageRun windowAround(long page) {
        long start = page / CHUNK_PAGES * CHUNK_PAGES;
        long end = start + CHUNK_PAGES;
        long ahead = Math.min(2 * lastRead.pages(), MOST_PAGES_AHEAD);
        if (start == lastRead.end()) {
            end = start + ahead;
        } else if (end == lastRead.start()) {
            start = Math.max(0, end - ahead);
        }
        lastRead = new PageRun(start, Math.min(end, stack.map().whole().end()));
        return lastRead;
    }

    /** A guest waits for memory as it would for a swap device. */
    private void refill(PageRun pages) throws IOException {
        while (true) {
            try {
                stack.residency().refill(PageSet.of(pages), _ -> {});
                return;
            } catch (MemoryFullException e) {
                LockSupport.parkNanos(ROOM_INTERVAL.toNanos());
            } catch (BucketUnavailableException e) {
                if (isClosed()) {
                    return;
                }
                if (!waitingForBucket) {
                    LOG.warn("Process {} is waiting for a page: {}", ram.pid(), e.getMessage());
                }
                waitingForBucket = true;
                LockSupport.parkNanos(BUCKET_INTERVAL.toNanos());
            }
        }
    }

    private void wake(PageRun pages) throws IOException {
        for (RamRegion region : ram.regions()) {
            for (PageRun run : PageSet.of(pages).within(region.run())) {
                descriptor.wake(region.addressOf(run.start()), run.lengthBytes());
            }
        }
    }

    private synchronized boolean isClosed() {
        return closed;
    }

    private synchronized boolean beginTurn() {
        serving = !closed;
        return serving;
    }

    private synchronized void finishTurn() {
        serving = false;
        waitingForBucket = false;
        try {
            if (closed) {
                release();
            } else {
                interest.arm(this::takeTurn);
            }
        } catch (IOException e) {
            stack.lost().complete(e);
        }
    }

    /** Does not wait for a turn under way, which may be waiting for the caller's lock. */
    private synchronized void close() {
        closed = true;
        if (!serving) {
            finishTurn();
        }
    }

    private void release() throws IOException {
        try (descriptor) {
            interest.close();
        }
    }

    private void requireOpen() throws IOException {
        if (closed) {
            throw new IOException("the memory of process " + ram.pid() + " has been dropped");
        }
    }
}
