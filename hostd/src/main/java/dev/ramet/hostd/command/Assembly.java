package dev.ramet.hostd.command;

import dev.ramet.blockstore.BlockStore;
import dev.ramet.hostd.capacity.MemoryBudget;
import dev.ramet.hostd.capture.CaptureFiles;
import dev.ramet.hostd.capture.Captures;
import dev.ramet.hostd.garbage.GarbageCollector;
import dev.ramet.hostd.garbage.StorageMeter;
import dev.ramet.hostd.insight.InsightService;
import dev.ramet.hostd.isolation.Cgroup;
import dev.ramet.hostd.isolation.CgroupLayout;
import dev.ramet.hostd.lease.Fencing;
import dev.ramet.hostd.lease.Lease;
import dev.ramet.hostd.lease.LeaseCheck;
import dev.ramet.hostd.machine.Machines;
import dev.ramet.hostd.network.NetworkOptions;
import dev.ramet.hostd.network.Networks;
import dev.ramet.hostd.network.slot.Hub;
import dev.ramet.hostd.pool.Pools;
import dev.ramet.hostd.pressure.Pressure;
import dev.ramet.hostd.rpc.BucketService;
import dev.ramet.hostd.rpc.HostService;
import dev.ramet.hostd.rpc.LeaseService;
import dev.ramet.hostd.rpc.SnapshotCalls;
import dev.ramet.hostd.rpc.StorageCalls;
import dev.ramet.hostd.sandbox.Sandboxes;
import dev.ramet.hostd.sandbox.Status;
import dev.ramet.hostd.snapshot.BucketCopies;
import dev.ramet.hostd.snapshot.Prefetch;
import dev.ramet.hostd.snapshot.Restores;
import dev.ramet.hostd.snapshot.Saves;
import dev.ramet.hostd.snapshot.SharedSnapshots;
import dev.ramet.hostd.snapshot.SnapshotNames;
import dev.ramet.hostd.snapshot.Snapshots;
import dev.ramet.hostd.storage.HostDirectories;
import dev.ramet.hostd.template.GuestImages;
import dev.ramet.hostd.template.Templates;
import dev.ramet.hostd.vmm.HostCpu;
import dev.ramet.hostd.vmm.Vmm;
import dev.ramet.pager.HostMemory;
import io.grpc.ServerInterceptors;
import io.grpc.ServerServiceDefinition;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Puts hostd together, and takes over what the last one left. */
final class Assembly implements Captures.Parts {
    private static final Logger LOG = LoggerFactory.getLogger(Assembly.class);

    /** The pager keeps track of these. */
    private static final String LAYER_IMAGE_PREFIX = "layer-";

    private interface Step {
        void run() throws IOException;
    }

    private final HostDirectories directories;
    private final long budgetBytes;
    private final VmmChoice choice;
    private final GuestImages images;
    private final Cgroup cgroups;
    private final Vmm vmm;
    private final BlockStore blocks;
    private final HostMemory memory;
    private final GarbageCollector garbage;
    private final String bucketUrl;
    private final Snapshots snapshots;
    private final SharedSnapshots shared;
    private final HostCpu cpu;

    Assembly(HostDirectories directories, Path imagesDirectory, long budgetBytes, Optional<BucketOptions.Values> bucket)
            throws IOException {
        this.directories = directories;
        this.budgetBytes = budgetBytes;
        choice = VmmChoice.make();
        LOG.info("{}", choice.explanation());
        images = GuestImages.read(imagesDirectory);
        directories.mountRuntime(budgetBytes);
        cgroups = Cgroup.ofInstance(CgroupLayout.detect(), directories.instance());
        cgroups.create(Math.max(
                budgetBytes, cgroups.childNames().isEmpty() ? 0 : cgroups.ownMemoryBytes() + cgroups.tmpfsBytes()));
        vmm = choice.driver().open(cgroups, directories.keptReleases());
        blocks = bucket.isEmpty()
                ? BlockStore.open(directories.blocks())
                : BlockStore.open(directories.blocks(), bucket.get().open(directories.hostId()));
        memory = new HostMemory(blocks);
        garbage = new GarbageCollector(blocks, memory, directories::stateFreeBytes);
        cpu = HostCpu.detect();
        bucketUrl = bucket.map(values -> values.address().url()).orElse("");
        BucketCopies copies = bucket.isEmpty()
                ? null
                : new BucketCopies(blocks.bucket().orElseThrow(), bucketUrl, directories.bucketNotes());
        snapshots = new Snapshots(directories.snapshots(), blocks, memory, garbage, cpu, copies);
        shared = new SharedSnapshots(snapshots, copies);
    }

    /** Returns the services, each behind the check of the lease. */
    List<ServerServiceDefinition> recover(
            NetworkOptions networkOptions,
            MemoryOptions.Values options,
            ClusterOptions cluster,
            String hostToken,
            int port)
            throws IOException {
        MemoryBudget budget =
                new MemoryBudget(budgetBytes, cluster.maxSandboxes(), vmm.overheadBytes(), directories, cgroups);
        tidy("limit the VMMs to what the layers leave", budget::freeBytes);
        Networks networks =
                Networks.open(new Hub(directories.network(), directories.instance()), networkOptions, hostToken, port);
        Machines machines = new Machines(vmm, blocks, memory, garbage, directories, cgroups, networks);
        Captures captures = new Captures(directories.captures(), this);
        Templates templates =
                new Templates(images, directories.templates(), machines, blocks, memory, captures, budget);
        Pools pools = new Pools(machines, templates, budget, options.warmVms(), options.spareVmms());
        Pressure pressure = new Pressure(machines, memory, budget, pools, garbage);
        Sandboxes sandboxes = new Sandboxes(machines, captures, pools, budget, pressure, garbage);
        Saves saves = new Saves(snapshots, shared, captures, garbage, sandboxes::thaw);
        Restores restores = new Restores(
                snapshots,
                shared,
                captures,
                sandboxes,
                new Restores.Host(machines, memory, budget, cpu, images.bootFiles()),
                options.restores(),
                new Prefetch(directories.workingSets(), snapshots, blocks, memory, budget));

        Set<String> vmmVersions = new HashSet<>(snapshots.vmmVersions());
        for (String id : captures.ids()) {
            tidy("recover capture " + id, () -> recoverCapture(captures, id, vmmVersions));
        }
        for (String id : machines.idsOnHost()) {
            tidy(
                    "recover " + id,
                    Templates.isTemplateId(id) || Machines.isStandby(id)
                            ? () -> machines.remove(id)
                            : () -> sandboxes.recover(id, saves::isCaptured));
        }
        for (Status status : sandboxes.statuses().values()) {
            if (status instanceof Status.Live live) {
                vmmVersions.add(live.machine().record().vmm().version());
            }
        }
        Lease lease = new Lease(
                directories.hostId(), cluster.isLeased(), directories.state(), directories.runtime(), System::nanoTime);
        Fencing fencing = new Fencing(lease, sandboxes);
        // Before the pressure's brake, which would let go of the guests that the last hostd stopped.
        fencing.start();
        // Before the slower steps, since the guests are writing meanwhile.
        snapshots.finishRecovery();
        pressure.start(options.spillIdleTime());
        tidy("free outdated images", () -> deleteUnneededImages(templates, captures));
        tidy("drop old releases of the VMM", () -> vmm.dropReleasesExcept(vmmVersions));
        tidy("keep a copy of the VMM", vmm::keepRelease);
        tidy("link to the runtime directory", directories::linkRuntime);
        tidy("sweep the network slots", networks::finishRecovery);
        garbage.start();
        pools.start();
        saves.resumeInterrupted();
        shared.start();

        StorageCalls storage = new StorageCalls(new StorageMeter(blocks), snapshots, sandboxes, machines);
        SnapshotCalls snapshotCalls =
                new SnapshotCalls(saves, restores, sandboxes, captures, pools, garbage, storage, vmm);
        HostService host = new HostService(
                lease::hostId,
                vmm.identity().name(),
                choice.explanation(),
                sandboxes,
                templates,
                captures,
                snapshotCalls,
                garbage);
        var equipment = new LeaseService.Equipment(vmm.identity(), cpu, bucketUrl, shared);
        return Stream.of(
                        host,
                        new LeaseService(host, lease, fencing, sandboxes, budget, equipment),
                        new BucketService(bucketUrl, blocks, shared, garbage),
                        new InsightService(sandboxes, snapshots, blocks))
                .map(service -> ServerInterceptors.intercept(service, new LeaseCheck(lease)))
                .toList();
    }

    /** The pager must know of a capture before it frees pages, so one that it cannot open has to go. */
    private void recoverCapture(Captures captures, String id, Set<String> vmmVersions) throws IOException {
        if (SnapshotNames.isStored(id)) {
            captures.delete(id);
            return;
        }
        try (Captures.Held capture = captures.hold(id)) {
            memory.open(capture.files().layers());
            vmmVersions.add(capture.record().vmm().version());
        } catch (IOException e) {
            captures.delete(id);
            throw e;
        }
    }

    private void deleteUnneededImages(Templates templates, Captures captures) throws IOException {
        Set<String> needed = new HashSet<>(templates.dropOutdated());
        needed.addAll(captures.ids());
        needed.addAll(snapshots.diskImageIds());
        for (String imageId : blocks.imageIds()) {
            if (!needed.contains(imageId) && !imageId.startsWith(LAYER_IMAGE_PREFIX)) {
                blocks.deleteImage(imageId);
            }
        }
    }

    @Override
    public void release(String captureId, CaptureFiles files) throws IOException {
        memory.drop(files.layers());
        garbage.noteMemoryFreed();
        // The disk of a template or a snapshot outlasts its time in memory.
        if (!Templates.isTemplateId(captureId) && !SnapshotNames.isStored(captureId)) {
            blocks.deleteImage(files.diskImageId());
        }
    }

    /** Every guest's disk waits for hostd, so one failure here must not keep it from starting. */
    private static void tidy(String action, Step step) {
        try {
            step.run();
        } catch (IOException e) {
            LOG.error("Cannot {}", action, e);
        }
    }
}
