package dev.ramet.hostd.machine;

import dev.ramet.blockstore.Disk;
import dev.ramet.blockstore.nbd.NbdServer;
import dev.ramet.hostd.garbage.GarbageCollector;
import dev.ramet.hostd.isolation.Cgroup;
import dev.ramet.hostd.isolation.UserIds;
import dev.ramet.hostd.network.Networks;
import dev.ramet.hostd.network.Port;
import dev.ramet.hostd.network.VmNetwork;
import dev.ramet.hostd.storage.Folders;
import dev.ramet.hostd.storage.HostDirectories;
import dev.ramet.hostd.storage.RecordFiles;
import dev.ramet.hostd.vmm.MachineSize;
import dev.ramet.hostd.vmm.VmHome;
import dev.ramet.hostd.vmm.Vmm;
import dev.ramet.pager.HostMemory;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Gives a VM what it needs of the host, and takes it back. Its directory and cgroup have the berth's name, so that what
 * a failed start or a dead hostd left can be found. That is the VM's id, unless the berth was made before its VM was
 * asked for. Calls for one VM take turns, except {@link #kill}.
 */
final class Berths {
    private static final Logger LOG = LoggerFactory.getLogger(Berths.class);

    /** No caller's id has a hyphen. */
    private static final String AHEAD_PREFIX = "pool-";

    private static final String OWNER_FILE = "owner.json";
    private static final int VMM_THREADS = 96;

    /** Says whose a berth has become. */
    record OwnerRecord(String vmId) {}

    /** A new berth, and its slot if the host has a network. */
    record Prepared(Berth berth, Optional<Port> port) {}

    private final Vmm vmm;
    private final HostMemory memory;
    private final GarbageCollector garbage;
    private final HostDirectories directories;
    private final Cgroup cgroups;
    private final Networks networks;
    private final UserIds userIds;
    private final Map<String, String> namesById = new ConcurrentHashMap<>();
    private final Map<String, Undo> held = new ConcurrentHashMap<>();
    private final Map<String, CompletableFuture<String>> ends = new ConcurrentHashMap<>();

    Berths(
            Vmm vmm,
            HostMemory memory,
            GarbageCollector garbage,
            HostDirectories directories,
            Cgroup cgroups,
            Networks networks)
            throws IOException {
        this.vmm = vmm;
        this.memory = memory;
        this.garbage = garbage;
        this.directories = directories;
        this.cgroups = cgroups;
        this.networks = networks;
        this.userIds = new UserIds(directories.instance());
        Folders.namesIn(directories.vms()).forEach(this::findOwner);
    }

    private void findOwner(String name) {
        Path file = directory(name).resolve(OWNER_FILE);
        try {
            if (Files.exists(file)) {
                namesById.put(RecordFiles.read(file, OwnerRecord.class).vmId(), name);
            }
        } catch (IOException e) {
            LOG.error("Cannot tell whose VM {} is: {}", name, e.getMessage());
        }
    }

    static String newNameAhead() {
        return AHEAD_PREFIX
                + HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextLong());
    }

    static boolean isNameAhead(String name) {
        return name.startsWith(AHEAD_PREFIX);
    }

    /** The id of every VM that has a directory or a cgroup. A berth that is nobody's goes by its name. */
    Set<String> ids() throws IOException {
        Set<String> ids = new TreeSet<>(Folders.namesIn(directories.vms()));
        ids.addAll(cgroups.childNames());
        ids.removeAll(Set.copyOf(namesById.values()));
        ids.addAll(namesById.keySet());
        return ids;
    }

    String nameOf(String id) {
        return namesById.getOrDefault(id, id);
    }

    Path directory(String id) {
        return directories.vms().resolve(nameOf(id));
    }

    /** After a failure, the caller calls {@link #stop}. */
    Prepared prepare(String name, MachineSize size) throws IOException {
        int uid = userIds.take();
        onStop(name, () -> userIds.giveBack(uid));
        Folders.create(directory(name), "rwx------");
        Optional<Port> port = networks.reserve(directory(name), uid);
        port.ifPresent(reserved -> onStop(name, reserved));
        VmHome home = home(name, uid, size, port.map(Port::namespace));
        home.cgroup().create(size.vmmLimitBytes());
        home.cgroup().limit(size.vcpus() + 1, size.vcpus() + VMM_THREADS);
        vmm.prepare(home);
        return new Prepared(serveDisk(home, Optional.empty()), port);
    }

    /** From here on the berth goes by this id, also after a failure. */
    void assign(Berth berth, String id) throws IOException {
        namesById.put(id, berth.home().id());
        RecordFiles.write(directory(id).resolve(OWNER_FILE), new OwnerRecord(id));
    }

    /** Holds again the user and the network of a VM that an earlier hostd started. */
    Optional<VmNetwork> retake(String id, int uid) throws IOException {
        userIds.retake(uid);
        onStop(id, () -> userIds.giveBack(uid));
        Optional<VmNetwork> network = networks.adopt(directory(id));
        network.ifPresent(adopted -> onStop(id, adopted));
        return network;
    }

    VmHome home(String id, int uid, MachineSize size, Optional<Path> networkNamespace) {
        return new VmHome(nameOf(id), directory(id), uid, cgroups.child(nameOf(id)), size, networkNamespace);
    }

    /** A guest that already runs must never meet a blank disk. */
    Berth serveDisk(VmHome home, Optional<Disk> disk) throws IOException {
        CompletableFuture<String> ended = new CompletableFuture<>();
        ends.put(home.id(), ended);
        GuestDisk served = new GuestDisk(home.size().diskBytes(), ended, garbage::noteDiskFull, memory.hasBucket());
        disk.ifPresent(served::insert);
        onStop(home.id(), NbdServer.listen(vmm.diskSocket(home), served));
        return new Berth(home, served, ended);
    }

    void onStop(String id, Closeable step) {
        held.computeIfAbsent(nameOf(id), _ -> new Undo()).add(step);
    }

    void kill(String id) throws IOException {
        String name = nameOf(id);
        // First, since a write that waits for room would hold up the release of its device.
        CompletableFuture<String> ended = ends.remove(name);
        if (ended != null) {
            ended.complete("it was stopped");
        }
        cgroups.child(name).kill();
        vmm.release(directory(name));
    }

    void stop(String id) throws IOException {
        kill(id);
        cgroups.child(nameOf(id)).remove();
        Undo undo = held.remove(nameOf(id));
        if (undo != null) {
            undo.close();
        }
        memory.drop(vmm.layerDirectory(directory(id)));
        Folders.delete(directory(id));
        namesById.remove(id);
        garbage.noteMemoryFreed();
    }
}
