package dev.ramet.hostd.pressure;

import dev.ramet.hostd.capacity.MemoryBudget;
import dev.ramet.hostd.chore.Chore;
import dev.ramet.hostd.failure.HostException;
import dev.ramet.hostd.garbage.GarbageCollector;
import dev.ramet.hostd.machine.Machine;
import dev.ramet.hostd.machine.Machines;
import dev.ramet.hostd.pool.Pools;
import dev.ramet.hostd.timing.Timeline;
import dev.ramet.hostd.vmm.MachineSize;
import dev.ramet.pager.HostMemory;
import dev.ramet.pager.linux.Syscall;
import dev.ramet.pager.linux.SyscallException;
import dev.ramet.proto.phase.Phase;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps the VMs within the memory budget, whatever they write. One thread watches what is free and stops the guests if
 * it must, and another frees memory.
 */
public final class Pressure {
    private static final Logger LOG = LoggerFactory.getLogger(Pressure.class);

    /** No guest dirties new pages faster, so the watch looks again before they could have used up the reserve. */
    private static final long BYTES_PER_CORE_MILLISECOND = 2 * MachineSize.MIB;

    private static final long HIGHEST_PRIORITY = -20;
    private static final long SHORTEST_WAIT_MILLIS = 10;
    private static final long LONGEST_WAIT_MILLIS = 1000;

    /** A round that frees less has found nothing but what guests wrote during it. */
    private static final long LEAST_PROGRESS_BYTES = 8 * MachineSize.MIB;

    private static final Duration STUCK_DELAY = Duration.ofSeconds(1);
    private static final Duration TIDY_INTERVAL = Duration.ofSeconds(30);

    /** A new sandbox takes no memory from one that was in use just now. */
    private static final Duration IDLE_ENOUGH_FOR_NEWCOMERS = Duration.ofSeconds(2);

    private final Machines machines;
    private final MemoryBudget budget;
    private final Pools pools;
    private final GarbageCollector garbage;
    private final Brake brake = new Brake();
    private final Spiller spiller;
    private final Chore watching = new Chore("watch the free memory", this::watch);
    private final Chore relieving = new Chore("free memory", this::relieve);
    private final Chore tidying = new Chore("free stored pages", this::tidy);
    private final AtomicLong wantedByNewcomersBytes = new AtomicLong();

    /** Nothing is left to spill, so stopping the guests would only stop them for good. */
    private volatile boolean exhausted;

    private volatile boolean stuck;
    private volatile long freeWhenExhaustedBytes;

    public Pressure(Machines machines, HostMemory memory, MemoryBudget budget, Pools pools, GarbageCollector garbage) {
        this.machines = machines;
        this.budget = budget;
        this.pools = pools;
        this.garbage = garbage;
        this.spiller = new Spiller(machines, memory, budget, brake);
    }

    public void start(Optional<Duration> spillIdleTime) {
        brake.inherit(machines.live());
        watching.requestWithin(Duration.ZERO);
        tidying.requestWithin(TIDY_INTERVAL);
        List.of(watching, relieving, tidying).forEach(Chore::start);
        spillIdleTime.ifPresent(idleTime -> new IdleSpills(machines, spiller, idleTime).start());
    }

    /** Has idle sandboxes make room, in the background, for so many that were refused. */
    public void noteRefusal(long sandboxes) {
        wantedByNewcomersBytes.accumulateAndGet(sandboxes * MemoryBudget.START_BYTES, Math::max);
        relieving.requestWithin(Duration.ZERO);
    }

    /** A capture holds the dirty pages twice for a moment. If they do not fit, they go to a layer in slices first. */
    public void makeRoomToCapture(Machine machine) throws IOException {
        long roomBytes = budget.unclaimedBytes() - budget.reserveBytes() / 2;
        if (roomBytes < machine.record().size().memoryBytes()
                && roomBytes < machine.footprint().memory().usage().privateBytes()) {
            Timeline.time("make_room", () -> spiller.shed(machine));
        }
    }

    private void watch() throws IOException {
        long waitMillis = LONGEST_WAIT_MILLIS;
        try {
            outrankGuests();
            long freeBytes = budget.freeBytes();
            long spareBytes = freeBytes - budget.reserveBytes() / 2;
            if (exhausted && freeBytes < freeWhenExhaustedBytes - LEAST_PROGRESS_BYTES) {
                // What has been written since can be spilled.
                exhausted = false;
                stuck = false;
            }
            if (freeBytes >= budget.reserveBytes() || exhausted) {
                brake.release();
            } else if (spareBytes < 0) {
                brake.apply(machines.live());
            }
            if (freeBytes < budget.reserveBytes()) {
                relieving.requestWithin(stuck ? STUCK_DELAY : Duration.ZERO);
            } else {
                exhausted = false;
                stuck = false;
            }
            long millis = spareBytes
                    / BYTES_PER_CORE_MILLISECOND
                    / Runtime.getRuntime().availableProcessors();
            waitMillis = Math.clamp(millis, SHORTEST_WAIT_MILLIS, LONGEST_WAIT_MILLIS);
        } finally {
            watching.requestWithin(Duration.ofMillis(waitMillis));
        }
    }

    /** Guests that write at full speed also keep every core busy. */
    private static void outrankGuests() {
        try {
            Syscall.SETPRIORITY.call(0, 0, HIGHEST_PRIORITY);
        } catch (SyscallException e) {
            LOG.debug("Cannot raise this thread's priority: {}", e.getMessage());
        }
    }

    private void relieve() throws IOException {
        long reserveBytes = budget.reserveBytes();
        long newcomersBytes = wantedByNewcomersBytes.getAndSet(0);
        if (budget.freeBytes() >= reserveBytes + newcomersBytes) {
            return;
        }
        Phase.PRESSURE_RELIEVING.reach();
        try {
            pools.drain();
            if (budget.freeBytes() < reserveBytes) {
                // Past the mark, or each few pages that a guest writes would bring another round.
                stuck = spiller.freeUpTo(2 * reserveBytes, Duration.ZERO) < LEAST_PROGRESS_BYTES;
                freeWhenExhaustedBytes = budget.freeBytes();
                noteExhausted(stuck && freeWhenExhaustedBytes < reserveBytes);
            }
            spiller.freeUpTo(reserveBytes + newcomersBytes, IDLE_ENOUGH_FOR_NEWCOMERS);
        } catch (IOException e) {
            // The guests wait, as they do for a full disk.
            stuck = true;
            if (HostException.isOutOfDisk(e)) {
                garbage.noteDiskFull();
            }
            throw e;
        }
    }

    private void noteExhausted(boolean now) {
        if (now && !exhausted) {
            LOG.warn("The host is short of memory, and nothing is left to spill");
        }
        exhausted = now;
    }

    /** Faults make pages present without telling anyone, and the store need not keep those. */
    private void tidy() {
        garbage.noteMemoryFreed();
        tidying.requestWithin(TIDY_INTERVAL);
    }
}
