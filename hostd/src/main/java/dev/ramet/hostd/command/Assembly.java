package dev.ramet.hostd.command;

import dev.ramet.blockstore.BlockStore;
import dev.ramet.hostd.capacity.MemoryBudget;
import dev.ramet.hostd.capture.CaptureFiles;
import dev.ramet.hostd.capture.Captures;
import dev.ramet.hostd.garbage.GarbageCollector;
import dev.ramet.hostd.garbage.StorageMeter;
import dev.ramet.hostd.isolation.Cgroup;
import dev.ramet.hostd.isolation.CgroupLayout;
import dev.ramet.hostd.machine.Machines;
import dev.ramet.hostd.network.NetworkOptions;
import dev.ramet.hostd.network.Networks;
import dev.ramet.hostd.network.slot.Hub;
import dev.ramet.hostd.pool.Pools;
import dev.ramet.hostd.pressure.Pressure;
import dev.ramet.hostd.rpc.HostService;
import dev.ramet.hostd.rpc.SnapshotCalls;
import dev.ramet.hostd.rpc.StorageCalls;
import dev.ramet.hostd.sandbox.Sandboxes;
import dev.ramet.hostd.sandbox.Status;
import dev.ramet.hostd.snapshot.Prefetch;
import dev.ramet.hostd.snapshot.Restores;
import dev.ramet.hostd.snapshot.Saves;
import dev.ramet.hostd.snapshot.SnapshotNames;
import dev.ramet.hostd.snapshot.Snapshots;
import dev.ramet.hostd.storage.HostDirectories;
import dev.ramet.hostd.template.GuestImages;
import dev.ramet.hostd.template.Templates;
import dev.ramet.hostd.vmm.HostCpu;
import dev.ramet.hostd.vmm.Vmm;
import dev.ramet.pager.HostMemory;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Set;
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

    Assembly(HostDirectories directories, Path imagesDirectory, long budgetBytes) throws IOException {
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
        blocks = BlockStore.open(directories.blocks());
        memory = new HostMemory(blocks);
        garbage = new GarbageCollector(blocks, memory, directories::stateFreeBytes);
    }

    HostService recover(NetworkOptions networkOptions, MemoryOptions.Values options, String hostToken, int port)
            throws IOException {
        HostCpu cpu = HostCpu.detect();
        MemoryBudget budget = new MemoryBudget(budgetBytes, vmm.overheadBytes(), directories, cgroups);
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
        Snapshots snapshots = new Snapshots(directories.snapshots(), blocks, memory, garbage, cpu);
        Saves saves = new Saves(snapshots, captures, garbage, sandboxes::thaw);
        Restores restores = new Restores(
                snapshots,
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
        // Before the slower steps, since the guests are writing meanwhile.
        snapshots.finishRecovery();
        pressure.start(options.spillIdleTime());
        tidy("free outdated images", () -> deleteUnneededImages(templates, captures, snapshots));
        tidy("drop old releases of the VMM", () -> vmm.dropReleasesExcept(vmmVersions));
        tidy("keep a copy of the VMM", vmm::keepRelease);
        tidy("link to the runtime directory", directories::linkRuntime);
        tidy("sweep the network slots", networks::finishRecovery);
        garbage.start();
        pools.start();
        saves.resumeInterrupted();

        StorageCalls storage = new StorageCalls(new StorageMeter(blocks), snapshots, sandboxes, machines);
        SnapshotCalls snapshotCalls =
                new SnapshotCalls(saves, restores, sandboxes, captures, pools, garbage, storage, vmm);
        return new HostService(
                directories.hostId(),
                vmm.identity().name(),
                choice.explanation(),
                sandboxes,
                templates,
                captures,
                snapshotCalls,
                garbage);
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

    private void deleteUnneededImages(Templates templates, Captures captures, Snapshots snapshots) throws IOException {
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
