package dev.ramet.hostd.capacity;

import static dev.ramet.hostd.vmm.MachineSize.MIB;

import dev.ramet.hostd.failure.HostException;
import dev.ramet.hostd.failure.NoRoomException;
import dev.ramet.hostd.isolation.Cgroup;
import dev.ramet.hostd.storage.HostDirectories;
import dev.ramet.hostd.vmm.MachineSize;
import dev.ramet.pager.Room;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * The host memory that layers and VMMs may take together. A sandbox allocates as it writes, so it is admitted on what
 * it needs to start and not on its size.
 */
public final class MemoryBudget {
    /** A new VMM after its first commands. */
    private static final long START_BYTES = 64 * MIB;

    /** Left for the rest of the host, whatever the budget says. */
    private static final long HOST_MARGIN_BYTES = 256 * MIB;

    private static final int DEFAULT_PERCENT = 80;

    private final long budgetBytes;
    private final HostDirectories directories;
    private final Cgroup vms;
    private long claimedBytes;

    public MemoryBudget(long budgetBytes, HostDirectories directories, Cgroup vms) {
        this.budgetBytes = budgetBytes;
        this.directories = directories;
        this.vms = vms;
    }

    public static long defaultBytes() throws IOException {
        return memoryInfoBytes("MemTotal") / 100 * DEFAULT_PERCENT / MIB * MIB;
    }

    public void checkCanEverHold(MachineSize size) {
        if (size.memoryBytes() > budgetBytes) {
            throw new HostException(
                    HostException.Kind.INVALID,
                    "memory_mib is %d, but this host has %d MiB for all its sandboxes"
                            .formatted(size.memoryMib(), budgetBytes / MIB));
        }
    }

    /** Throws unless that many sandboxes can start, beside those that are admitted and have not started yet. */
    public void checkRoomFor(int count, long waiting) throws IOException {
        long unused = budgetBytes - directories.runtimeUsedBytes() - vms.ownMemoryBytes();
        long freeBytes = Math.min(unused, hostAvailableBytes()) - waiting * START_BYTES;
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
                // A VMM that writes its own layer must fit in the cgroup, or the kernel would kill one to make room.
                long inCgroup = budgetBytes - vms.ownMemoryBytes() - vms.tmpfsBytes();
                long onHost = Math.min(directories.runtimeFreeBytes(), hostAvailableBytes());
                long freeBytes = Math.min(inCgroup, onHost) - claimedBytes;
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

    private static long hostAvailableBytes() throws IOException {
        return memoryInfoBytes("MemAvailable") - HOST_MARGIN_BYTES;
    }

    private static long memoryInfoBytes(String field) throws IOException {
        String line = Files.readAllLines(Path.of("/proc/meminfo")).stream()
                .filter(candidate -> candidate.startsWith(field + ":"))
                .findFirst()
                .orElseThrow(() -> new IOException("/proc/meminfo has no " + field));
        return Long.parseLong(line.replaceAll("\\D", "")) * 1024;
    }
}
