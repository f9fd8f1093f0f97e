package dev.ramet.hostd.vmm.qemu;

import dev.ramet.hostd.timing.Timeline;
import dev.ramet.hostd.vmm.JailFiles;
import dev.ramet.hostd.vmm.Sockets;
import dev.ramet.hostd.vmm.Vm;
import dev.ramet.hostd.vmm.VmHome;
import dev.ramet.hostd.vmm.Vmm;
import dev.ramet.pager.GuestMemory;
import dev.ramet.pager.layer.LayerStack;
import dev.ramet.pager.process.RamRegion;
import dev.ramet.pager.process.VmmRam;
import dev.ramet.pager.remap.Remapper;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A QEMU that is starting, or waits for its guest. */
final class LaunchedQemu implements Vmm.Launched {
    interface Start {
        void run(Qmp monitor) throws IOException;
    }

    private final VmHome home;
    private final QemuJail jail;
    private volatile @Nullable Qmp monitor;

    LaunchedQemu(VmHome home) {
        this.home = home;
        this.jail = QemuJail.of(home);
    }

    @Override
    public void awaitReady() throws IOException {
        monitor();
    }

    @Override
    public Vm restore(LayerStack memory, Path deviceState) throws IOException {
        return start(memory, ready -> DeviceState.load(ready, jail, deviceState));
    }

    Vm start(LayerStack stack, Start start) throws IOException {
        try {
            Qmp ready = monitor();
            GuestMemory memory;
            try (var _ = Timeline.phase("map_memory")) {
                memory = new GuestMemory(findRam(stack), stack, QemuJail.INSIDE.layers(), Remapper.DIRECT);
                memory.mapStack();
                JailFiles.revoke(jail.userfaultfd());
            }
            try (var _ = Timeline.phase("load_devices")) {
                start.run(ready);
                ready.execute("cont");
            }
            return new QemuVm(home, memory, ready);
        } catch (IOException | RuntimeException e) {
            close();
            throw e;
        }
    }

    private Qmp monitor() throws IOException {
        Qmp ready = monitor;
        if (ready == null) {
            try (var _ = Timeline.phase("await_vmm")) {
                ready = Qmp.negotiate(Sockets.connectOnceListening(jail.monitorSocket(), home));
                monitor = ready;
                DeviceState.configure(ready);
            }
        }
        return ready;
    }

    /** QEMU has guest memory in one piece, wherever the guest sees it. */
    private VmmRam findRam(LayerStack stack) throws IOException {
        long pid = QemuLauncher.pid(home);
        String mapping = Files.readAllLines(Path.of("/proc/" + pid + "/maps")).stream()
                .filter(line -> line.endsWith(QemuJail.INSIDE.ram().toString()))
                .findFirst()
                .orElseThrow(() -> new IOException("QEMU has not mapped its guest's memory"));
        long address = Long.parseLong(mapping, 0, mapping.indexOf('-'), 16);
        return new VmmRam(pid, List.of(new RamRegion(stack.map().whole(), address)));
    }

    @Override
    public void close() throws IOException {
        Qmp open = monitor;
        if (open != null) {
            open.close();
        }
    }
}
