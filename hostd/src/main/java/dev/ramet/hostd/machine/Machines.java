package dev.ramet.hostd.machine;

import com.google.common.collect.Sets;
import dev.ramet.blockstore.BlockStore;
import dev.ramet.blockstore.Disk;
import dev.ramet.hostd.capture.CaptureFiles;
import dev.ramet.hostd.capture.CaptureRecord;
import dev.ramet.hostd.capture.Captures;
import dev.ramet.hostd.failure.HostException;
import dev.ramet.hostd.garbage.GarbageCollector;
import dev.ramet.hostd.isolation.Cgroup;
import dev.ramet.hostd.network.Networks;
import dev.ramet.hostd.network.Port;
import dev.ramet.hostd.network.VmNetwork;
import dev.ramet.hostd.network.rules.NetworkPolicy;
import dev.ramet.hostd.storage.HostDirectories;
import dev.ramet.hostd.storage.RecordFiles;
import dev.ramet.hostd.timing.Timeline;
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
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Starts, adopts and ends VMs. A VM's disk has its id. Calls for one id take turns, except {@link #kill}. */
public final class Machines {
    private interface Start {
        Vm run() throws IOException;
    }

    private final Vmm vmm;
    private final BlockStore blocks;
    private final HostMemory hostMemory;
    private final GarbageCollector garbage;
    private final Berths berths;
    private final Set<Machine> live = ConcurrentHashMap.newKeySet();

    public Machines(
            Vmm vmm,
            BlockStore blocks,
            HostMemory hostMemory,
            GarbageCollector garbage,
            HostDirectories directories,
            Cgroup cgroups,
            Networks networks)
            throws IOException {
        this.vmm = vmm;
        this.blocks = blocks;
        this.hostMemory = hostMemory;
        this.garbage = garbage;
        this.berths = new Berths(vmm, hostMemory, garbage, directories, cgroups, networks);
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
        Berths.Prepared prepared = berths.prepare(id, size);
        Berth berth = prepared.berth();
        Optional<VmNetwork> network = connect(prepared.port(), policy, directory(id));
        LayerStack memory = hostMemory.create(vmm.layerDirectory(directory(id)), size.memoryBytes());
        berth.disk().insert(blocks.createDisk(id, rootImageId, size.diskBytes()));
        boolean logConsole = tenantId.equals(CaptureRecord.SYSTEM_TENANT);
        Vm vm = start(berth, memory, () -> vmm.boot(berth.home(), memory, files, logConsole));
        return track(id, berth, network, record(berth, vm, tenantId, vmm.identity()), vm, false);
    }

    /**
     * After a failure, the caller calls {@link #remove}, which removes the standby too.
     *
     * @param ahead a spare of the capture's size, or one that is warm with this very capture
     */
    public Machine restore(
            String id, String tenantId, Captures.Held capture, NetworkPolicy policy, Optional<Standby> ahead)
            throws IOException {
        if (ahead.isPresent()) {
            berths.assign(ahead.get().berth(), id);
        }
        CaptureRecord saved = capture.record();
        Compatibility compatibility = requireRestorable(saved.vmm());
        Standby standby = ahead.isPresent() ? ahead.get() : launch(id, saved.size(), saved.vmm());
        Optional<VmNetwork> network =
                connect(standby.port(), policy, capture.files().directory());
        try {
            Vm vm = standby.warm().isPresent() ? wake(id, standby) : load(id, standby, capture);
            MachineRecord record = record(standby.berth(), vm, tenantId, compatibility.runner());
            return track(id, standby.berth(), network, record, vm, false);
        } catch (IOException e) {
            throw compatibility.isCertain() || HostException.isOutOfSpace(e) ? e : compatibility.blame(e);
        }
    }

    /** Starts the installed VMM, for any capture of this size that it would restore. */
    public Standby makeSpare(MachineSize size) throws IOException {
        String name = Berths.newNameAhead();
        try {
            Standby spare = launch(name, size, vmm.identity());
            spare.launched().awaitReady();
            return spare;
        } catch (IOException | RuntimeException e) {
            remove(name);
            throw e;
        }
    }

    /** Restores a template, with no way out of its network, and pauses it once it has run a command. */
    public Standby makeWarm(Captures.Held template) throws IOException {
        Standby spare = makeSpare(template.record().size());
        try {
            preset(spare.port(), NetworkPolicy.CLOSED);
            Vm vm = load(spare.name(), spare, template);
            Rehearsal.run(spare.berth(), vm);
            vm.pause();
            preset(spare.port(), NetworkPolicy.OPEN);
            return new Standby(spare.berth(), spare.port(), spare.launched(), Optional.of(vm));
        } catch (IOException | RuntimeException e) {
            remove(spare.name());
            throw e;
        }
    }

    /** Whether {@link #idsOnHost} gave this for a standby, which no restart keeps. */
    public static boolean isStandby(String id) {
        return Berths.isNameAhead(id);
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
        Optional<VmNetwork> network = berths.retake(id, record.uid());
        VmHome home = berths.home(id, record.uid(), record.size(), network.map(VmNetwork::namespace));
        if (!home.cgroup().members().contains(record.pid())) {
            throw new IOException(explainExit(home));
        }
        LayerStack memory = hostMemory.open(vmm.layerDirectory(directory(id)));
        memory.dropUnseenLayers();
        Disk disk = blocks.disk(id).orElseThrow(() -> new IOException("its disk is missing from the block store"));
        Berth berth = berths.serveDisk(home, Optional.of(disk));
        Vm vm = start(berth, memory, () -> vmm.adopt(home, record.vmm(), memory, record.ram()));
        // Nobody served its disk or its faults while hostd was down.
        berth.disk().noteStall();
        return Optional.of(track(id, berth, network, record, vm, true));
    }

    /** Every id that has a directory, a cgroup or a disk. */
    public Set<String> idsOnHost() throws IOException {
        return Sets.union(berths.ids(), blocks.diskIds()).immutableCopy();
    }

    /** The VMs that have a guest and an owner, and have not ended. */
    public List<Machine> live() {
        return List.copyOf(live);
    }

    public Path directory(String id) {
        return berths.directory(id);
    }

    /** Ends the VMM without waiting, and so cuts short whatever is waiting on it. */
    public void kill(String id) throws IOException {
        berths.kill(id);
    }

    /** Ends the VM and frees its memory, but keeps its disk. */
    public void stop(String id) throws IOException {
        berths.stop(id);
    }

    public void remove(String id) throws IOException {
        String name = berths.nameOf(id);
        stop(id);
        blocks.deleteDisk(id);
        if (Berths.isNameAhead(name)) {
            deleteWarmDisk(name);
        }
        garbage.noteDeletion();
    }

    private Standby launch(String name, MachineSize size, VmmIdentity savedBy) throws IOException {
        try (var _ = Timeline.phase("launch_vmm")) {
            Berths.Prepared prepared = berths.prepare(name, size);
            Vmm.Launched launched = vmm.launch(prepared.berth().home(), savedBy);
            berths.onStop(name, launched);
            return new Standby(prepared.berth(), prepared.port(), launched, Optional.empty());
        }
    }

    private Vm load(String diskId, Standby standby, Captures.Held capture) throws IOException {
        Berth berth = standby.berth();
        VmHome home = berth.home();
        CaptureFiles files = capture.files();
        LayerStack memory;
        try (var _ = Timeline.phase("link_capture")) {
            memory = hostMemory.open(files.layers()).shareInto(vmm.layerDirectory(home.directory()));
            berth.disk()
                    .insert(blocks.createDisk(
                            diskId, files.diskImageId(), home.size().diskBytes()));
        }
        return start(berth, memory, () -> standby.launched().restore(memory, files.deviceState()));
    }

    /** Its disk is forked, since a disk cannot be renamed. */
    private Vm wake(String id, Standby standby) throws IOException {
        try (var _ = Timeline.phase("wake_warm_vm")) {
            standby.berth().disk().replace(warm -> {
                warm.seal(standby.name());
                return blocks.createDisk(id, standby.name(), warm.sizeBytes());
            });
            deleteWarmDisk(standby.name());
            Vm vm = standby.warm().orElseThrow();
            vm.resume();
            return vm;
        }
    }

    private void deleteWarmDisk(String name) throws IOException {
        blocks.deleteDisk(name);
        blocks.deleteImage(name);
    }

    private static Optional<VmNetwork> connect(Optional<Port> port, NetworkPolicy policy, Path answersFrom)
            throws IOException {
        try (var _ = Timeline.phase("connect_network")) {
            return port.isPresent() ? Optional.of(port.get().connect(policy, answersFrom)) : Optional.empty();
        }
    }

    private static void preset(Optional<Port> port, NetworkPolicy policy) throws IOException {
        if (port.isPresent()) {
            port.get().preset(policy);
        }
    }

    private Vm start(Berth berth, LayerStack memory, Start start) throws IOException {
        VmHome home = berth.home();
        var _ = memory.lost().thenAccept(cause -> berth.abandon("its memory cannot be read: " + cause.getMessage()));
        Vm vm;
        try {
            vm = start.run();
        } catch (IOException e) {
            if (memory.lost().isDone()) {
                throw memory.lost().join();
            }
            throw home.cgroup().members().isEmpty() ? new IOException(explainExit(home), e) : e;
        }
        berths.onStop(home.id(), vm);
        return vm;
    }

    private static MachineRecord record(Berth berth, Vm vm, String tenantId, VmmIdentity identity) {
        VmmRam ram = vm.memory().ram();
        return new MachineRecord(
                tenantId,
                identity,
                berth.home().size(),
                berth.home().uid(),
                ram.pid(),
                ram.regions().stream().map(MachineRecord.Region::of).toList());
    }

    private Machine track(
            String id, Berth berth, Optional<VmNetwork> network, MachineRecord record, Vm vm, boolean mayBeStopped) {
        Machine machine = new Machine(id, berth, network, record, vm, () -> explainExit(berth.home()), mayBeStopped);
        live.add(machine);
        var _ = berth.ended().thenRun(() -> live.remove(machine));
        return machine;
    }

    private String explainExit(VmHome home) {
        return home.cgroup().sawOutOfMemoryKill()
                ? "the host ran out of memory for it, and killed its VMM"
                : vmm.explainExit(home);
    }
}
