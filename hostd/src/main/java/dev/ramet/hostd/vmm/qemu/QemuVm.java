package dev.ramet.hostd.vmm.qemu;

import dev.ramet.hostd.timing.Timeline;
import dev.ramet.hostd.vmm.Sockets;
import dev.ramet.hostd.vmm.Vm;
import dev.ramet.hostd.vmm.VmHome;
import dev.ramet.pager.GuestMemory;
import dev.ramet.pager.layer.Room;
import dev.ramet.pager.linux.Patience;
import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.Optional;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** One running QEMU. */
final class QemuVm implements Vm {
    private final VmHome home;
    private final QemuJail jail;
    private final GuestMemory memory;
    private @Nullable Qmp monitor;

    QemuVm(VmHome home, GuestMemory memory, @Nullable Qmp monitor) {
        this.home = home;
        this.jail = QemuJail.of(home);
        this.memory = memory;
        this.monitor = monitor;
    }

    @Override
    public GuestMemory memory() {
        return memory;
    }

    @Override
    public SocketChannel dialGuest() throws IOException {
        return Sockets.connect(jail.linkSocket());
    }

    @Override
    public Closeable prepareCapture(Room room) throws IOException {
        return memory.prepareCapture(room);
    }

    /** QEMU answers once its disk requests are done, and takes nothing from the guest link until it runs again. */
    @Override
    public void pause() throws IOException {
        monitor().execute("stop");
    }

    @Override
    public void capture(Path deviceState, Room room, LongSupplier diskFlushes) throws IOException {
        Timeline.time("save_devices", () -> DeviceState.save(monitor(), home, deviceState));
        Timeline.time("save_memory", () -> memory.capture(room));
    }

    @Override
    public void shed(long sliceBytes, Room room) throws IOException {
        memory.captureInSlices(sliceBytes, room);
    }

    @Override
    public void resume() throws IOException {
        // A migration that was left under way would stop the VM again, and one that is just ending refuses "cont".
        monitor().execute("migrate_cancel");
        Patience patience = new Patience("QEMU to resume", Sockets.LIMIT);
        while (true) {
            try {
                monitor().execute("cont");
                return;
            } catch (Qmp.Refusal refusal) {
                if (!String.valueOf(refusal.getMessage()).contains("not finalized")) {
                    throw refusal;
                }
                patience.pause();
            }
        }
    }

    @Override
    public Optional<String> fault() throws IOException {
        String status = status();
        if (status.equals("io-error")) {
            // An error of the disk itself ends the VM, so this was a lost connection. The request is made again.
            monitor().execute("cont");
        }
        return status.matches("internal-error|guest-panicked|shutdown")
                ? Optional.of(QemuLauncher.withLogs("QEMU has stopped the guest in the state " + status, home))
                : Optional.empty();
    }

    @Override
    public void awaitMainLoop() throws IOException {
        status();
    }

    private String status() throws IOException {
        return monitor().execute("query-status").path("status").asString("");
    }

    private synchronized Qmp monitor() throws IOException {
        if (monitor == null || !monitor.isOpen()) {
            monitor = Qmp.negotiate(Sockets.connect(jail.monitorSocket()));
        }
        return monitor;
    }

    @Override
    public synchronized void close() throws IOException {
        if (monitor != null) {
            monitor.close();
        }
    }
}
