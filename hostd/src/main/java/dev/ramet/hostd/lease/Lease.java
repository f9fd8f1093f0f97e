package dev.ramet.hostd.lease;

import static java.util.Objects.requireNonNull;

import dev.ramet.hostd.storage.Folders;
import dev.ramet.hostd.storage.RecordFiles;
import dev.ramet.proto.host.Grant;
import dev.ramet.proto.host.Moment;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** For how long this host may run guests, and under which id. lease.proto has the rules. */
public final class Lease {
    /** How often the host has been fenced. It is in the state directory. */
    record EpochRecord(int epoch) {}

    /** It is in the tmpfs, so it lasts for as long as the clock that it is by. */
    record LeaseRecord(String hostId, long endNanos) {}

    private final String machineId;
    private final boolean required;
    private final Path epochFile;
    private final Path leaseFile;
    private final LongSupplier clockNanos;
    private final String clockId = UUID.randomUUID().toString();
    private volatile int epoch;
    private volatile @Nullable LeaseRecord held;

    /** {@code clockNanos} must be the same for every process of one boot, as Linux's monotonic clock is. */
    public Lease(String machineId, boolean required, Path stateFolder, Path runtimeFolder, LongSupplier clockNanos)
            throws IOException {
        this.machineId = machineId;
        this.epochFile = stateFolder.resolve("epoch.json");
        this.leaseFile = runtimeFolder.resolve("lease.json");
        this.clockNanos = clockNanos;
        epoch = Files.exists(epochFile)
                ? RecordFiles.read(epochFile, EpochRecord.class).epoch()
                : 0;
        held = Files.exists(leaseFile) ? RecordFiles.read(leaseFile, LeaseRecord.class) : null;
        // VMs that began under a lease may be started elsewhere, whatever this hostd was told.
        this.required = required || held != null;
    }

    public String machineId() {
        return machineId;
    }

    public String hostId() {
        int now = epoch;
        return now == 0 ? machineId : machineId + "e" + now;
    }

    public boolean isRequired() {
        return required;
    }

    public boolean allowsWork() {
        return !required || lastsUntil(clockNanos.getAsLong());
    }

    public Moment now() {
        return Moment.newBuilder()
                .setClockId(clockId)
                .setNanos(clockNanos.getAsLong())
                .build();
    }

    public synchronized void accept(Grant grant) throws IOException {
        long endNanos = grant.getFrom().getNanos() + TimeUnit.MILLISECONDS.toNanos(grant.getMillis());
        if (required
                && grant.getHostId().equals(hostId())
                && grant.getFrom().getClockId().equals(clockId)
                && !lastsUntil(endNanos)) {
            LeaseRecord longer = new LeaseRecord(hostId(), endNanos);
            // First, so that a full tmpfs stops no guest.
            held = longer;
            RecordFiles.write(leaseFile, longer);
        }
    }

    /** To be called only once nothing is left that ran under the old id. */
    public synchronized void takeNextId() throws IOException {
        RecordFiles.write(epochFile, new EpochRecord(epoch + 1));
        Folders.sync(requireNonNull(epochFile.getParent()), epochFile);
        epoch++;
    }

    private boolean lastsUntil(long nanos) {
        LeaseRecord now = held;
        return now != null && now.hostId().equals(hostId()) && now.endNanos() - nanos >= 0;
    }
}
