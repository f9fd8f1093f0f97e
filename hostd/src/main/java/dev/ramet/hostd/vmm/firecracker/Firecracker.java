package dev.ramet.hostd.vmm.firecracker;

import static dev.ramet.hostd.vmm.firecracker.FirecrackerJail.INSIDE;

import com.google.common.collect.Sets;
import dev.ramet.hostd.isolation.Cgroup;
import dev.ramet.hostd.isolation.Programs;
import dev.ramet.hostd.network.rules.Layout;
import dev.ramet.hostd.timing.Timeline;
import dev.ramet.hostd.vmm.BootFiles;
import dev.ramet.hostd.vmm.HostCpu;
import dev.ramet.hostd.vmm.JailFiles;
import dev.ramet.hostd.vmm.MachineSize;
import dev.ramet.hostd.vmm.Sockets;
import dev.ramet.hostd.vmm.Vm;
import dev.ramet.hostd.vmm.VmHome;
import dev.ramet.hostd.vmm.Vmm;
import dev.ramet.hostd.vmm.VmmIdentity;
import dev.ramet.pager.GuestMemory;
import dev.ramet.pager.layer.LayerStack;
import dev.ramet.pager.layout.PageRun;
import dev.ramet.pager.linux.Patience;
import dev.ramet.pager.process.VmmRam;
import dev.ramet.pager.remap.HelperRemapper;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** Firecracker, unmodified, under its jailer and its default seccomp filters. */
public final class Firecracker implements Vmm {
    public static final String NAME = "firecracker";

    /** Saved state fits only the same devices: a change to {@link #addDevices} needs a new revision. */
    private static final int HARDWARE_REVISION = 1;

    private static final String KERNEL_ARGUMENTS = BootFiles.KERNEL_ARGUMENTS
            + " reboot=k i8042.noaux i8042.nomux i8042.dumbkbd swiotlb=noforce tsc=nowatchdog ramet.link=vsock";

    /** Memory beyond this lies above the 32-bit device window, in a second region. */
    private static final long LOW_REGION_PAGES = 3072 * MachineSize.MIB / PageRun.PAGE_BYTES;

    private static final long HELPER_LIMIT_BYTES = 512 * MachineSize.MIB;
    private static final long OVERHEAD_BYTES = 16 * MachineSize.MIB;
    private static final int GUEST_CID = 3;

    private final VmmIdentity identity;
    private final Installation installed;
    private final KeptReleases kept;
    private final HelperRemapper remapper;

    public Firecracker(Installation installation, HostCpu cpu, Cgroup helperCgroup, Path keptDirectory)
            throws IOException {
        this.installed = installation;
        this.kept = new KeptReleases(keptDirectory);
        this.identity =
                new VmmIdentity(NAME, installation.release().name(), "kvm-" + HARDWARE_REVISION, cpu.signature());
        this.remapper = new HelperRemapper(command -> shelter(command, helperCgroup));
        remapper.start();
        NbdDevice.hideFromUdev();
    }

    private static List<String> shelter(List<String> command, Cgroup cgroup) throws IOException {
        // An earlier hostd's helper may still be remapping a VM, which must not be resumed under it.
        Patience patience = new Patience("the last pager helper to finish", Sockets.LIMIT);
        while (!cgroup.members().isEmpty()) {
            patience.pause();
        }
        cgroup.create(HELPER_LIMIT_BYTES);
        List<String> inOwnSession = new ArrayList<>(command);
        inOwnSession.addFirst(Programs.require("setsid", "util-linux").toString());
        return cgroup.enter(inOwnSession);
    }

    @Override
    public VmmIdentity identity() {
        return identity;
    }

    @Override
    public long overheadBytes() {
        return OVERHEAD_BYTES;
    }

    @Override
    public VmmIdentity identityFor(VmmIdentity savedBy) throws IOException {
        return new VmmIdentity(NAME, installationFor(savedBy).release().name(), identity.hardware(), identity.cpu());
    }

    private Installation installationFor(VmmIdentity savedBy) throws IOException {
        boolean isOtherRelease =
                savedBy.name().equals(NAME) && !savedBy.version().equals(identity.version());
        return isOtherRelease ? kept.find(savedBy.version()).orElse(installed) : installed;
    }

    @Override
    public void keepRelease() throws IOException {
        kept.keep(installed);
    }

    @Override
    public void dropReleasesExcept(Set<String> versions) throws IOException {
        kept.dropAllBut(Sets.union(versions, Set.of(identity.version())));
    }

    @Override
    public Path layerDirectory(Path vmDirectory) {
        return FirecrackerJail.in(vmDirectory).layers();
    }

    @Override
    public Path diskSocket(VmHome home) {
        return home.directory().resolve("disk");
    }

    @Override
    public void prepare(VmHome home) throws IOException {
        FirecrackerJail.of(home).create(home);
    }

    @Override
    public Vm boot(VmHome home, LayerStack memory, BootFiles files, boolean logConsole) throws IOException {
        FirecrackerJail jail = FirecrackerJail.of(home);
        JailFiles.share(Files.copy(files.kernel(), jail.kernel()));
        JailFiles.share(Files.copy(files.initramfs(), jail.initramfs()));
        JailFiles.share(Files.createFile(jail.deviceState()));
        makeConsole(jail, logConsole);
        long pid = launch(home, installed);
        attachDisk(home);
        addDevices(new FirecrackerApi(jail.apiSocket()), home.size());
        GuestMemory mapped = start(home, pid, memory, "/actions", Map.of("action_type", "InstanceStart"));
        return new FirecrackerVm(home, installed.release(), mapped);
    }

    private static void makeConsole(FirecrackerJail jail, boolean logged) throws IOException {
        if (logged) {
            JailFiles.share(Files.createFile(jail.console()));
        } else {
            JailFiles.copyDevice(Path.of("/dev/null"), jail.console());
        }
    }

    private static void addDevices(FirecrackerApi api, MachineSize size) throws IOException {
        api.put(
                "/machine-config",
                Map.of("vcpu_count", size.vcpus(), "mem_size_mib", size.memoryMib(), "track_dirty_pages", true));
        api.put(
                "/boot-source",
                Map.of(
                        "kernel_image_path", INSIDE.kernel().toString(),
                        "initrd_path", INSIDE.initramfs().toString(),
                        "boot_args", KERNEL_ARGUMENTS));
        // Only with Writeback does a snapshot flush the host's cache of the device.
        api.put(
                "/drives/root",
                Map.of(
                        "drive_id",
                        "root",
                        "path_on_host",
                        INSIDE.disk().toString(),
                        "is_root_device",
                        true,
                        "is_read_only",
                        false,
                        "cache_type",
                        "Writeback"));
        api.put(
                "/network-interfaces/eth0",
                Map.of("iface_id", "eth0", "host_dev_name", Layout.TAP, "guest_mac", Layout.GUEST_MAC));
        api.put("/entropy", Map.of());
        api.put(
                "/vsock",
                Map.of("guest_cid", GUEST_CID, "uds_path", INSIDE.linkSocket().toString()));
    }

    @Override
    public Launched launch(VmHome home, VmmIdentity savedBy) throws IOException {
        Installation installation = installationFor(savedBy);
        makeConsole(FirecrackerJail.of(home), false);
        long pid = launch(home, installation);
        return new Launched() {
            @Override
            public void awaitReady() {}

            @Override
            public Vm restore(LayerStack memory, Path deviceState) throws IOException {
                return new FirecrackerVm(home, installation.release(), load(home, pid, memory, deviceState));
            }

            @Override
            public void close() {}
        };
    }

    private GuestMemory load(VmHome home, long pid, LayerStack memory, Path deviceState) throws IOException {
        FirecrackerJail jail = FirecrackerJail.of(home);
        Timeline.time("attach_disk", () -> attachDisk(home));
        JailFiles.share(Files.copy(deviceState, jail.deviceState()));
        JailFiles.makeEmptyRam(jail.ram(), home.size());
        Map<String, ?> load = Map.of(
                "snapshot_path", INSIDE.deviceState().toString(),
                "mem_backend",
                        Map.of(
                                "backend_type",
                                "File",
                                "backend_path",
                                INSIDE.ram().toString()),
                "track_dirty_pages", true);
        try (var _ = Timeline.phase("load_devices")) {
            GuestMemory mapped = start(home, pid, memory, "/snapshot/load", load);
            new FirecrackerApi(jail.apiSocket()).setState("Resumed");
            return mapped;
        }
    }

    /** Only once the disk is the guest's own, since the kernel caches what it reads of a device. */
    private void attachDisk(VmHome home) throws IOException {
        new NbdDevice(home.directory())
                .attach(diskSocket(home), FirecrackerJail.of(home).disk(), home.uid());
    }

    private long launch(VmHome home, Installation installation) throws IOException {
        FirecrackerJail jail = FirecrackerJail.of(home);
        long pid = new JailerLauncher(installation).launch(home);
        new FirecrackerApi(jail.apiSocket())
                .put("/serial", Map.of("serial_out_path", INSIDE.console().toString()));
        return pid;
    }

    /** Firecracker maps guest memory and uses it within one request, so the pager steps in while that runs. */
    private GuestMemory start(VmHome home, long pid, LayerStack memory, String path, Map<String, ?> body)
            throws IOException {
        CompletableFuture<String> refusal = new CompletableFuture<>();
        Runnable request = () -> {
            try {
                new FirecrackerApi(FirecrackerJail.of(home).apiSocket()).put(path, body);
                refusal.complete("");
            } catch (IOException e) {
                refusal.complete(String.valueOf(e.getMessage()));
                ProcessHandle.of(pid).ifPresent(ProcessHandle::destroyForcibly);
            }
        };
        GuestMemory mapped;
        try {
            mapped = GuestMemory.mapAtStart(
                    pid, regions(memory), () -> Thread.startVirtualThread(request), memory, INSIDE.layers(), remapper);
        } catch (IOException e) {
            throw refusal.getNow("").isEmpty() ? e : new IOException(refusal.join(), e);
        }
        if (!refusal.join().isEmpty()) {
            throw new IOException(refusal.join());
        }
        return mapped;
    }

    private static List<PageRun> regions(LayerStack memory) {
        PageRun whole = memory.map().whole();
        return whole.pages() <= LOW_REGION_PAGES
                ? List.of(whole)
                : List.of(new PageRun(0, LOW_REGION_PAGES), new PageRun(LOW_REGION_PAGES, whole.end()));
    }

    @Override
    public Vm adopt(VmHome home, VmmIdentity startedBy, LayerStack memory, VmmRam ram) throws IOException {
        new NbdDevice(home.directory()).reconnect(diskSocket(home));
        return new FirecrackerVm(
                home, Release.parse(startedBy.version()), new GuestMemory(ram, memory, INSIDE.layers(), remapper));
    }

    @Override
    public void release(Path vmDirectory) throws IOException {
        new NbdDevice(vmDirectory).detach();
    }

    @Override
    public String explainExit(VmHome home) {
        return JailerLauncher.explainExit(home);
    }
}
