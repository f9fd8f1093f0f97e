package dev.ramet.hostd.machine;

import dev.ramet.blockstore.BlockStore;
import dev.ramet.blockstore.Disk;
import dev.ramet.blockstore.nbd.NbdServer;
import dev.ramet.hostd.capture.CaptureFiles;
import dev.ramet.hostd.capture.CaptureRecord;
import dev.ramet.hostd.capture.Captures;
import dev.ramet.hostd.failure.HostException;
import dev.ramet.hostd.garbage.GarbageCollector;
import dev.ramet.hostd.isolation.Cgroup;
import dev.ramet.hostd.isolation.UserIds;
import dev.ramet.hostd.network.Networks;
import dev.ramet.hostd.network.VmNetwork;
import dev.ramet.hostd.network.rules.NetworkPolicy;
import dev.ramet.hostd.storage.Folders;
import dev.ramet.hostd.storage.HostDirectories;
import dev.ramet.hostd.storage.RecordFiles;
import dev.ramet.hostd.vmm.BootFiles;
import dev.ramet.hostd.vmm.Compatibility;
import dev.ramet.hostd.vmm.MachineSize;
import dev.ramet.hostd.vmm.Vm;
import dev.ramet.hostd.vmm.VmHome;
import dev.ramet.hostd.vmm.Vmm;
import dev.ramet.hostd.vmm.VmmIdentity;
import dev.ramet.pager.HostMemory;
import dev.ramet.pager.layer.LayerStack;
import dev.ramet.pager.process.VmmRam;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Gives a VM what it needs of the host, and takes it back. Everything is named by the VM's id, so that what a failed
 * start or a dead hostd left can be found. Calls for one id take turns, except {@link #kill}.
 */
public final class Machines {
    private static final int VMM_THREADS = 96;

    private interface Start {
        Vm run(VmHome home) throws IOException;
    }

    private record Place(VmHome home, Optional<VmNetwork> network) {}

    private final Vmm vmm;
    private final BlockStore blocks;
    private final HostMemory hostMemory;
    private final GarbageCollector garbage;
    private final HostDirectories directories;
    private final Cgroup cgroups;
    private final Networks networks;
    private final UserIds userIds;
    private final Map<String, Undo> held = new ConcurrentHashMap<>();
    private final Map<String, CompletableFuture<String>> ends = new ConcurrentHashMap<>();

    public Machines(
            Vmm vmm,
            BlockStore blocks,
            HostMemory hostMemory,
            GarbageCollector garbage,
            HostDirectories directories,
            Cgroup cgroups,
            Networks networks) {
        this.vmm = vmm;
        this.blocks = blocks;
        this.hostMemory = hostMemory;
        this.garbage = garbage;
        this.directories = directories;
        this.cgroups = cgroups;
        this.networks = networks;
        this.userIds = new UserIds(directories.instance());
    }

    public VmmIdentity vmmIdentity() {
        return vmm.identity();
    }

    /** Throws if this host's VMM cannot take that state. */
    public Compatibility requireRestorable(VmmIdentity savedBy) throws IOException {
        Compatibility compatibility = new Compatibility(savedBy, vmm.identityFor(savedBy));
        compatibility.requireSameMachine();
        return compatibility;
    }

    /** After a failure, the caller calls {@link #remove}. */
    public Machine boot(
            String id, String tenantId, MachineSize size, String rootImageId, BootFiles files, NetworkPolicy policy)
            throws IOException {
        Place place = prepare(id, size, policy, directory(id));
        LayerStack memory = hostMemory.create(vmm.layerDirectory(directory(id)), size.memoryBytes());
        Disk disk = blocks.createDisk(id, rootImageId, size.diskBytes());
        boolean logConsole = tenantId.equals(CaptureRecord.SYSTEM_TENANT);
        return run(place, tenantId, vmm.identity(), disk, false, ready -> vmm.boot(ready, memory, files, logConsole));
    }

    /** After a failure, the caller calls {@link #remove}. */
    public Machine restore(String id, String tenantId, Captures.Held capture, NetworkPolicy policy) throws IOException {
        VmmIdentity savedBy = capture.record().vmm();
        Compatibility compatibility = requireRestorable(savedBy);
        CaptureFiles files = capture.files();
        MachineSize size = capture.record().size();
        Place place = prepare(id, size, policy, files.directory());
        LayerStack memory = hostMemory.open(files.layers()).shareInto(vmm.layerDirectory(directory(id)));
        Disk disk = blocks.createDisk(id, files.diskImageId(), size.diskBytes());
        try {
            Start start = ready -> vmm.restore(ready, savedBy, memory, files.deviceState());
            return run(place, tenantId, compatibility.runner(), disk, false, start);
        } catch (IOException e) {
            throw compatibility.isCertain() || HostException.isOutOfSpace(e) ? e : compatibility.blame(e);
        }
    }

    /** Serves the disk of a VM that an earlier hostd journalled, and links to it. It may be stopped. */
    public Optional<Machine> adopt(String id) throws IOException {
        Path file = directory(id).resolve(MachineRecord.FILE_NAME);
        if (!Files.exists(file)) {
            return Optional.empty();
        }
        MachineRecord record = RecordFiles.read(file, MachineRecord.class);
        if (!record.vmm().name().equals(vmm.identity().name())) {
            throw new HostException(
                    HostException.Kind.INVALID,
                    "sandbox %s runs on %s, and this hostd on %s; set RAMET_VMM as it was, or run `ramet-server down`"
                            .formatted(id, record.vmm().name(), vmm.identity().name()));
        }
        userIds.retake(record.uid());
        onStop(id, () -> userIds.giveBack(record.uid()));
        Place place = hold(id, record.uid(), record.size(), networks.adopt(directory(id)));
        VmHome home = place.home();
        if (!home.cgroup().members().contains(record.pid())) {
            throw new IOException(explainExit(home));
        }
        LayerStack memory = hostMemory.open(vmm.layerDirectory(directory(id)));
        memory.dropUnseenLayers();
        Disk disk = blocks.disk(id).orElseThrow(() -> new IOException("its disk is missing from the block store"));
        return Optional.of(run(
                place,
                record.tenantId(),
                record.vmm(),
                disk,
                true,
                ready -> vmm.adopt(ready, record.vmm(), memory, record.ram())));
    }

    /** Every id that has a directory, a cgroup or a disk. */
    public Set<String> idsOnHost() throws IOException {
        Set<String> ids = new TreeSet<>(Folders.namesIn(directories.vms()));
        ids.addAll(cgroups.childNames());
        ids.addAll(blocks.diskIds());
        return ids;
    }

    public Path directory(String id) {
        return directories.vms().resolve(id);
    }

    /** Ends the VMM without waiting, and so cuts short whatever is waiting on it. */
    public void kill(String id) throws IOException {
        // First, since a write that waits for room would hold up the release of its device.
        CompletableFuture<String> ended = ends.remove(id);
        if (ended != null) {
            ended.complete("it was stopped");
        }
        cgroups.child(id).kill();
        vmm.release(directory(id));
    }

    /** Ends the VM and frees its memory, but keeps its disk. */
    public void stop(String id) throws IOException {
        kill(id);
        cgroups.child(id).remove();
        Undo undo = held.remove(id);
        if (undo != null) {
            undo.close();
        }
        hostMemory.drop(vmm.layerDirectory(directory(id)));
        Folders.delete(directory(id));
        garbage.noteMemoryFreed();
    }

    public void remove(String id) throws IOException {
        stop(id);
        blocks.deleteDisk(id);
        garbage.noteDeletion();
    }

    private Place prepare(String id, MachineSize size, NetworkPolicy policy, Path answersFrom) throws IOException {
        int uid = userIds.take();
        onStop(id, () -> userIds.giveBack(uid));
        Folders.create(directory(id), "rwx------");
        Place place = hold(id, uid, size, networks.attach(directory(id), uid, policy, answersFrom));
        VmHome home = place.home();
        home.cgroup().create(size.vmmLimitBytes());
        home.cgroup().limit(size.vcpus() + 1, size.vcpus() + VMM_THREADS);
        vmm.prepare(home);
        return place;
    }

    private Place hold(String id, int uid, MachineSize size, Optional<VmNetwork> network) {
        network.ifPresent(held -> onStop(id, held));
        return new Place(
                new VmHome(id, directory(id), uid, cgroups.child(id), size, network.map(VmNetwork::namespace)),
                network);
    }

    private void onStop(String id, Closeable step) {
        held.computeIfAbsent(id, _ -> new Undo()).add(step);
    }

    private Machine run(Place place, String tenantId, VmmIdentity identity, Disk disk, boolean adopted, Start start)
            throws IOException {
        VmHome home = place.home();
        CompletableFuture<String> ended = new CompletableFuture<>();
        ends.put(home.id(), ended);
        GuestDisk served = new GuestDisk(disk, ended, garbage::noteDiskFull);
        onStop(home.id(), NbdServer.listen(vmm.diskSocket(home), served));
        Vm vm;
        try {
            vm = start.run(home);
        } catch (IOException e) {
            throw home.cgroup().members().isEmpty() ? new IOException(explainExit(home), e) : e;
        }
        onStop(home.id(), vm);
        if (adopted) {
            // Nobody served its disk while hostd was down.
            served.noteStall();
        }
        VmmRam ram = vm.memory().ram();
        MachineRecord record = new MachineRecord(
                tenantId,
                identity,
                home.size(),
                home.uid(),
                ram.pid(),
                ram.regions().stream().map(MachineRecord.Region::of).toList());
        return new Machine(home, place.network(), record, vm, served, ended, () -> explainExit(home), adopted);
    }

    private String explainExit(VmHome home) {
        return home.cgroup().sawOutOfMemoryKill()
                ? "the host ran out of memory for it, and killed its VMM"
                : vmm.explainExit(home);
    }
}
