package dev.ramet.hostd.snapshot;

import com.google.common.base.Throwables;
import dev.ramet.blockstore.DamagedDataException;
import dev.ramet.hostd.capacity.MemoryBudget;
import dev.ramet.hostd.capture.Captures;
import dev.ramet.hostd.failure.HostException;
import dev.ramet.hostd.machine.GuestSetup;
import dev.ramet.hostd.machine.Machines;
import dev.ramet.hostd.sandbox.Sandboxes;
import dev.ramet.hostd.sandbox.Status;
import dev.ramet.hostd.timing.Timeline;
import dev.ramet.hostd.vmm.BootFiles;
import dev.ramet.hostd.vmm.HostCpu;
import dev.ramet.hostd.vmm.MachineSize;
import dev.ramet.pager.HostMemory;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;

/** Starts sandboxes from stored snapshots. */
public final class Restores {
    /** Long enough to bridge the gap between two restores of a series. */
    private static final Duration LINGER = Duration.ofSeconds(3);

    /** More than this is not worth fetching from the bucket before anybody has asked for it. */
    private static final long MOST_EAGER_FETCH_BYTES = 8 * MachineSize.MIB;

    public record Request(String sandboxId, String tenantId, String snapshotId, GuestSetup setup, boolean diskOnly) {}

    /** A snapshot of which more is absent than {@code mostEagerBytes} is loaded as it is touched. */
    public record Policy(long mostEagerBytes, boolean prefetches) {}

    /** What this host starts a VM with. */
    public record Host(Machines machines, HostMemory memory, MemoryBudget budget, HostCpu cpu, BootFiles bootFiles) {}

    private final Snapshots snapshots;
    private final SharedSnapshots shared;
    private final Captures captures;
    private final Sandboxes sandboxes;
    private final Host host;
    private final Policy policy;
    private final Prefetch prefetch;
    private final LoadedSnapshots loaded;

    public Restores(
            Snapshots snapshots,
            SharedSnapshots shared,
            Captures captures,
            Sandboxes sandboxes,
            Host host,
            Policy policy,
            Prefetch prefetch) {
        this.snapshots = snapshots;
        this.shared = shared;
        this.captures = captures;
        this.sandboxes = sandboxes;
        this.host = host;
        this.policy = policy;
        this.prefetch = prefetch;
        this.loaded = new LoadedSnapshots(captures, LINGER);
    }

    public void restore(Request request) throws IOException {
        if (sandboxes.hasStarted(request.sandboxId())) {
            return;
        }
        String id = request.snapshotId();
        try (Snapshots.Held held = fetchAndHold(id, request.tenantId())) {
            host.budget().checkCanEverHold(held.snapshot().capture().size());
            if (request.diskOnly()) {
                bootDisk(request, held.snapshot().capture().size());
            } else {
                restoreWhole(request, held);
            }
        } catch (IOException e) {
            // A VM that meets a damaged block or page only fails.
            boolean damaged = Throwables.getCausalChain(e).stream().anyMatch(DamagedDataException.class::isInstance)
                    || (snapshots.exists(id) && snapshots.hasDamagedDisk(id))
                    || (!HostException.isOutOfSpace(e) && snapshots.hasDamagedMemory(id));
            if (damaged) {
                throw Snapshots.damaged(id, String.valueOf(e.getMessage()));
            }
            throw e;
        } finally {
            if (snapshots.wasDeleted(id)) {
                unload(id);
            }
        }
    }

    /** Frees the memory of a deleted snapshot, once the restores under way are done. */
    public void unload(String id) throws IOException {
        prefetch.forget(id);
        loaded.forget(id);
    }

    private Snapshots.Held fetchAndHold(String id, String tenantId) throws IOException {
        if (shared.fetch(id, tenantId) && policy.prefetches()) {
            prefetch.fetchSet(id);
        }
        return snapshots.hold(id, tenantId);
    }

    private void bootDisk(Request request, MachineSize size) throws IOException {
        String imageId = SnapshotNames.stored(request.snapshotId());
        sandboxes.start(
                request.sandboxId(),
                request.setup(),
                () -> host.machines()
                        .boot(
                                request.sandboxId(),
                                request.tenantId(),
                                size,
                                imageId,
                                host.bootFiles(),
                                request.setup().network()));
    }

    private void restoreWhole(Request request, Snapshots.Held held) throws IOException {
        snapshots.requireIntactDisk(held.id());
        SnapshotHeader header = held.record().header();
        host.machines().requireRestorable(header.capture().vmm()).requireProcessor(header.cpu(), host.cpu());
        // Before the load, which would be wasted on a sandbox that is then refused.
        sandboxes.reserve(List.of(request.sandboxId()));
        try (Captures.Held capture = loaded.hold(held.id(), captureId -> load(held, captureId))) {
            if (policy.prefetches()) {
                prefetch.load(held.id(), capture);
            }
            sandboxes.restore(request.sandboxId(), request.tenantId(), capture, request.setup());
        }
        if (policy.prefetches() && sandboxes.status(request.sandboxId()) instanceof Status.Live live) {
            prefetch.record(held.id(), live.machine());
        }
    }

    private void load(Snapshots.Held held, String captureId) throws IOException {
        captures.create(captureId, held.snapshot().capture(), into -> {
            Files.write(into.deviceState(), held.record().deviceState());
            MemoryBudget budget = host.budget();
            long mostEagerBytes = Math.min(
                    policy.mostEagerBytes(),
                    snapshots.needsBucket(held.id()) ? MOST_EAGER_FETCH_BYTES : Long.MAX_VALUE);
            long eagerBytes = Math.min(mostEagerBytes, budget.unclaimedBytes() - budget.reserveBytes());
            try (var _ = Timeline.phase("load_snapshot");
                    MemoryBudget.Claim room = budget.newClaimForSnapshot()) {
                host.memory().load(held.snapshot().memory(), into.layers(), room, eagerBytes);
            }
        });
    }
}
