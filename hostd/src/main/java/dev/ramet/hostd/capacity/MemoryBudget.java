package dev.ramet.hostd.capacity;

import static dev.ramet.hostd.vmm.MachineSize.MIB;

import dev.ramet.hostd.failure.HostException;
import dev.ramet.hostd.failure.NoRoomException;
import dev.ramet.hostd.isolation.Cgroup;
import dev.ramet.hostd.storage.HostDirectories;
import dev.ramet.hostd.vmm.MachineSize;
import dev.ramet.pager.layer.Room;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * The host memory that layers and VMMs may take together. A sandbox allocates as it writes, so it is admitted on what
 * it needs to start and not on its size. What it writes later is spilled, for which a reserve is kept free.
 */
public final class MemoryBudget {
    /** A new VMM after its first commands. */
    public static final long START_BYTES = 64 * MIB;

    /** Left for the rest of the host, whatever the budget says. */
    private static final long HOST_MARGIN_BYTES = 256 * MIB;

    private static final int DEFAULT_PERCENT = 80;
    private static final int RESERVE_DIVISOR = 8;
    private static final long LEAST_RESERVE_BYTES = 128 * MIB;

    /** What guests write before hostd can stop them grows with the cores. */
    private static final long MOST_RESERVE_BYTES_PER_CORE = 256 * MIB;

    private static final long LIMIT_STEP_BYTES = 16 * MIB;

    private final long budgetBytes;
    private final int maxSandboxes;
    private final long vmmOverheadBytes;
    private final HostDirectories directories;
    private final Cgroup vms;
    private long claimedBytes;
    private long limitBytes;

    public MemoryBudget(
            long budgetBytes, int maxSandboxes, long vmmOverheadBytes, HostDirectories directories, Cgroup vms) {
        this.maxSandboxes = maxSandboxes;
        this.budgetBytes = budgetBytes;
        this.vmmOverheadBytes = vmmOverheadBytes;
        this.directories = directories;
        this.vms = vms;
    }

    public static long defaultBytes() throws IOException {
        return memoryInfoBytes("MemTotal") / 100 * DEFAULT_PERCENT / MIB * MIB;
    }

    /** With less than this free, memory is spilled. With less than half, guests are stopped and none is admitted. */
    public long reserveBytes() {
        long mostBytes = MOST_RESERVE_BYTES_PER_CORE * Runtime.getRuntime().availableProcessors();
        return Math.clamp(budgetBytes / RESERVE_DIVISOR, LEAST_RESERVE_BYTES, mostBytes);
    }

    /** It also sets the kernel's limit for the VMMs to what the layers leave, which holds while hostd is down. */
    public synchronized long freeBytes() throws IOException {
        long inCgroupBytes = vms.tmpfsBytes();
        long ownBytes = vms.ownMemoryBytes();
        long unusedBytes = budgetBytes - directories.runtimeUsedBytes() - ownBytes;
        // Layers that grow never bring it so low that the kernel acts before hostd has had its turn.
        long nextLimitBytes = Math.min(budgetBytes, inCgroupBytes + ownBytes + Math.max(unusedBytes, reserveBytes()));
        if (Math.abs(nextLimitBytes - limitBytes) > LIMIT_STEP_BYTES && nextLimitBytes > inCgroupBytes + ownBytes) {
            vms.limitMemory(nextLimitBytes);
            limitBytes = nextLimitBytes;
        }
        return Math.min(unusedBytes, memoryInfoBytes("MemAvailable") - HOST_MARGIN_BYTES);
    }

    /** What is free, and not promised to a capture or a load. */
    public synchronized long unclaimedBytes() throws IOException {
        return freeBytes() - claimedBytes;
    }

    public void checkCanEverHold(MachineSize size) {
        if (size.memoryBytes() > budgetBytes) {
            throw new HostException(
                    HostException.Kind.INVALID,
                    "memory_mib is %d, but this host has %d MiB for all its sandboxes"
                            .formatted(size.memoryMib(), budgetBytes / MIB));
        }
    }

    /** Throws unless the VMMs of so many more sandboxes would fit if every guest's memory were spilled. */
    public void checkPlacesFor(int count, long admitted) {
        if (admitted + count > maxSandboxes) {
            throw new HostException(
                    HostException.Kind.NO_ROOM,
                    "this host takes at most %d sandboxes, and it has %d".formatted(maxSandboxes, admitted));
        }
        long places = places();
        if (admitted + count > places) {
            throw new HostException(
                    HostException.Kind.NO_ROOM,
                    "this host's %d MiB of memory for sandboxes hold at most %d, and it has %d"
                            .formatted(budgetBytes / MIB, places, admitted));
        }
    }

    /** Throws unless that many sandboxes can start, beside those that are admitted and have not started yet. */
    public void checkRoomFor(int count, long waiting) throws IOException {
        long freeBytes = freeForNewcomersBytes(waiting);
        if (count * START_BYTES > freeBytes) {
            throw new HostException(
                    HostException.Kind.NO_ROOM,
                    "starting %d sandbox%s needs %d MiB of host memory, and %d MiB are free"
                            .formatted(
                                    count,
                                    count == 1 ? "" : "es",
                                    count * START_BYTES / MIB,
                                    Math.max(0, freeBytes) / MIB));
        }
    }

    /** The most that would pass both checks. */
    public long room(long admitted, long waiting) throws IOException {
        long places = Math.min(maxSandboxes, places()) - admitted;
        return Math.max(0, Math.min(places, freeForNewcomersBytes(waiting) / START_BYTES));
    }

    public long totalBytes() {
        return budgetBytes;
    }

    private long places() {
        // The second reserve is for templates, and for the pages that guests are working on.
        return (budgetBytes - 2 * reserveBytes()) / vmmOverheadBytes;
    }

    private long freeForNewcomersBytes(long waiting) throws IOException {
        return freeBytes() - reserveBytes() / 2 - waiting * START_BYTES;
    }

    /** Room for the layers of one capture or load, which others cannot have until this is closed. */
    public final class Claim implements Room, AutoCloseable {
        private final String pages;
        private long bytes;

        private Claim(String pages) {
            this.pages = pages;
        }

        @Override
        public void claim(long neededBytes) throws IOException {
            synchronized (MemoryBudget.this) {
                long freeBytes = Math.min(freeBytes(), directories.runtimeFreeBytes()) - claimedBytes;
                if (neededBytes > freeBytes) {
                    throw new NoRoomException("%s need %d MiB of host memory, and %d MiB are free"
                            .formatted(pages, Math.ceilDiv(neededBytes, MIB), Math.max(0, freeBytes) / MIB));
                }
                bytes += neededBytes;
                claimedBytes += neededBytes;
            }
        }

        @Override
        public void close() {
            synchronized (MemoryBudget.this) {
                claimedBytes -= bytes;
            }
        }
    }

    public Claim newClaim() {
        return new Claim("the pages written since the last fork or snapshot");
    }

    public Claim newClaimForSnapshot() {
        return new Claim("the snapshot's pages");
    }

    private static long memoryInfoBytes(String field) throws IOException {
        String line = Files.readAllLines(Path.of("/proc/meminfo")).stream()
                .filter(candidate -> candidate.startsWith(field + ":"))
                .findFirst()
                .orElseThrow(() -> new IOException("/proc/meminfo has no " + field));
        return Long.parseLong(line.replaceAll("\\D", "")) * 1024;
    }
}
