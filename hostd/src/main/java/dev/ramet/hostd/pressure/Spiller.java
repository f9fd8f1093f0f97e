package dev.ramet.hostd.pressure;

import dev.ramet.hostd.capacity.MemoryBudget;
import dev.ramet.hostd.failure.HostException;
import dev.ramet.hostd.machine.Machine;
import dev.ramet.hostd.machine.Machines;
import dev.ramet.hostd.vmm.MachineSize;
import dev.ramet.pager.GuestMemory;
import dev.ramet.pager.HostMemory;
import dev.ramet.pager.layer.LayerStack;
import dev.ramet.proto.phase.Phase;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Takes memory from VMs, the longest idle first. A page that several see goes when the turn of the last has come. */
final class Spiller {
    private static final Logger LOG = LoggerFactory.getLogger(Spiller.class);

    /** Less is not worth a pause. */
    private static final long LEAST_SHED_BYTES = 4 * MachineSize.MIB;

    private static final long SLICE_BYTES = 16 * MachineSize.MIB;

    private record Ranked(Machine machine, Duration idleTime, long ownBytes) {}

    private final Machines machines;
    private final HostMemory memory;
    private final MemoryBudget budget;
    private final Brake brake;

    Spiller(Machines machines, HostMemory memory, MemoryBudget budget, Brake brake) {
        this.machines = machines;
        this.memory = memory;
        this.budget = budget;
        this.brake = brake;
    }

    /** Spills from the VMs that have been idle for so long until so much is free, and returns the bytes freed. */
    long freeUpTo(long goalBytes, Duration leastIdleTime) throws IOException {
        long freedBytes = 0;
        List<Machine> ranked = coldestFirst();
        for (int index = 0; index < ranked.size() && budget.freeBytes() < goalBytes; index++) {
            Machine machine = ranked.get(index);
            if (machine.activity().idleTime().compareTo(leastIdleTime) >= 0) {
                freedBytes += take(machine, ranked.subList(index + 1, ranked.size()), goalBytes);
            }
        }
        return freedBytes;
    }

    /** Spills what the VM holds and the others do not see, until so much is free. Returns the bytes freed. */
    long take(Machine machine, List<Machine> spared, long goalBytes) throws IOException {
        GuestMemory guest = machine.footprint().memory();
        if (!guest.servesFaults()) {
            return 0;
        }
        try {
            // A page of a layer goes without a pause, and is the colder for not having been written lately.
            long freedBytes = spillLayers(machine, spared, goalBytes);
            if (budget.freeBytes() < goalBytes && guest.usage().privateBytes() >= LEAST_SHED_BYTES) {
                shed(machine);
                Phase.SPILL_CAPTURED.reach();
                freedBytes += memory.reclaim() + spillLayers(machine, spared, goalBytes);
            }
            LOG.debug("Spilled {} bytes of {}", freedBytes, machine.id());
            return freedBytes;
        } catch (IOException e) {
            passOver(machine, e);
            return 0;
        }
    }

    /** One VM's trouble must not keep the others from being spilled. A full disk is everyone's. */
    private static void passOver(Machine machine, IOException failure) throws IOException {
        if (HostException.isOutOfDisk(failure)) {
            throw failure;
        }
        machine.noticeExit();
        if (!machine.ended().isDone()) {
            LOG.warn("Cannot spill {}: {}", machine.id(), failure.getMessage());
        }
    }

    /** Moves the VM's private pages to a layer, however little is free. */
    void shed(Machine machine) throws IOException {
        brake.without(machine, () -> machine.shed(SLICE_BYTES, this::makeRoomForSlice));
        if (machine.activity().isBusy()) {
            machine.footprint().noteStall();
        }
    }

    /** A slice is held twice for a moment, and the clean pages that it absorbs for good. This pauses no VM. */
    private void makeRoomForSlice(long bytes) throws IOException {
        if (budget.freeBytes() < bytes + SLICE_BYTES) {
            for (Machine machine : coldestFirst()) {
                try {
                    spillLayers(machine, List.of(), bytes + 2 * SLICE_BYTES);
                } catch (IOException e) {
                    passOver(machine, e);
                }
            }
        }
    }

    private long spillLayers(Machine machine, List<Machine> spared, long goalBytes) throws IOException {
        long wantedBytes = goalBytes - Math.max(0, budget.freeBytes());
        return memory.spill(
                stackOf(machine),
                machine.record().tenantId(),
                spared.stream().map(Spiller::stackOf).toList(),
                wantedBytes);
    }

    private static LayerStack stackOf(Machine machine) {
        return machine.footprint().memory().stack();
    }

    /** Of those that are busy, the largest comes first. */
    private List<Machine> coldestFirst() {
        List<Ranked> ranked = new ArrayList<>();
        for (Machine machine : machines.live()) {
            try {
                ranked.add(new Ranked(
                        machine,
                        machine.activity().idleTime(),
                        machine.footprint().ownBytes()));
            } catch (IOException _) {
                // Its cgroup has gone.
            }
        }
        return ranked.stream()
                .sorted(Comparator.comparing(Ranked::idleTime)
                        .thenComparingLong(Ranked::ownBytes)
                        .reversed())
                .map(Ranked::machine)
                .toList();
    }
}
