package dev.ramet.hostd.vmm.qemu;

import dev.ramet.hostd.isolation.Programs;
import dev.ramet.hostd.vmm.BootFiles;
import dev.ramet.hostd.vmm.HostCpu;
import dev.ramet.hostd.vmm.JailFiles;
import dev.ramet.hostd.vmm.MachineSize;
import dev.ramet.hostd.vmm.Vm;
import dev.ramet.hostd.vmm.VmHome;
import dev.ramet.hostd.vmm.Vmm;
import dev.ramet.hostd.vmm.VmmIdentity;
import dev.ramet.pager.GuestMemory;
import dev.ramet.pager.layer.LayerStack;
import dev.ramet.pager.process.VmmRam;
import dev.ramet.pager.remap.Remapper;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** QEMU's microvm machine, on KVM or emulated. */
public final class Qemu implements Vmm {
    public static final String NAME = "qemu";

    private static final Pattern VERSION = Pattern.compile("version ((\\d+)\\.\\d+)");
    private static final int OLDEST_MAJOR = 6;

    /** Mostly the emulator's cache of translated code. */
    private static final long OVERHEAD_BYTES = 56 * MachineSize.MIB;

    private final VmmIdentity identity;
    private final QemuArguments arguments;
    private final QemuLauncher launcher;

    public Qemu(HostCpu cpu) throws IOException {
        Path binary = Programs.require("qemu-system-x86_64", "qemu-system-x86");
        boolean kvm = cpu.whyNoKvm().isEmpty();
        String hardware = (kvm ? "kvm-" : VmmIdentity.EMULATED) + QemuArguments.HARDWARE_REVISION;
        String version = version(binary);
        this.identity = new VmmIdentity(NAME, version, hardware, cpu.signature());
        this.arguments = new QemuArguments(kvm, Integer.parseInt(version, 0, version.indexOf('.'), 10));
        this.launcher = new QemuLauncher(binary, kvm);
    }

    /** Without the patch level: a distribution's updates keep the format of saved state. */
    private static String version(Path binary) throws IOException {
        String printed = Programs.output(List.of(binary.toString(), "--version"));
        Matcher version = VERSION.matcher(printed);
        if (!version.find() || Integer.parseInt(version.group(2)) < OLDEST_MAJOR) {
            throw new IOException("QEMU " + OLDEST_MAJOR + " or later is needed, and " + binary + " says: " + printed);
        }
        return version.group(1);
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
    public VmmIdentity identityFor(VmmIdentity savedBy) {
        return identity;
    }

    /** A copy of QEMU would not outlast its distribution's libraries and firmware. */
    @Override
    public void keepRelease() {}

    @Override
    public void dropReleasesExcept(Set<String> versions) {}

    @Override
    public Path layerDirectory(Path vmDirectory) {
        return QemuJail.in(vmDirectory).layers();
    }

    @Override
    public Path diskSocket(VmHome home) {
        return QemuJail.of(home).diskSocket();
    }

    @Override
    public void prepare(VmHome home) throws IOException {
        QemuJail.of(home).create(home);
    }

    /** Every console is logged, since the launcher bounds the file. */
    @Override
    public Vm boot(VmHome home, LayerStack memory, BootFiles files, boolean logConsole) throws IOException {
        QemuJail jail = QemuJail.of(home);
        JailFiles.share(Files.copy(files.kernel(), jail.kernel()));
        JailFiles.share(Files.copy(files.initramfs(), jail.initramfs()));
        LaunchedQemu launched = launch(home, arguments.forBoot(home.size()));
        return launched.start(memory, monitor -> {
            // The pager has mapped over the kernel that QEMU had loaded, and a reset loads it again.
            monitor.reset();
            monitor.execute("set-action", Map.of("reboot", "shutdown"));
        });
    }

    @Override
    public Launched launch(VmHome home, VmmIdentity savedBy) throws IOException {
        return launch(home, arguments.forRestore(home.size()));
    }

    private LaunchedQemu launch(VmHome home, List<String> commandLine) throws IOException {
        JailFiles.share(QemuJail.of(home).diskSocket());
        launcher.launch(home, commandLine);
        return new LaunchedQemu(home);
    }

    @Override
    public Vm adopt(VmHome home, VmmIdentity startedBy, LayerStack memory, VmmRam ram) throws IOException {
        QemuJail jail = QemuJail.of(home);
        JailFiles.share(jail.diskSocket());
        return new QemuVm(home, new GuestMemory(ram, memory, QemuJail.INSIDE.layers(), Remapper.DIRECT), null);
    }

    @Override
    public void release(Path vmDirectory) {}

    @Override
    public String explainExit(VmHome home) {
        return QemuLauncher.explainExit(home);
    }
}
