package dev.ramet.hostd.vmm.qemu;

import dev.ramet.hostd.vmm.JailFiles;
import dev.ramet.hostd.vmm.Sockets;
import dev.ramet.hostd.vmm.VmHome;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** Moves everything but guest RAM between a stopped QEMU and a file, as a migration. */
final class DeviceState {
    private DeviceState() {}

    /** Once for each QEMU, before its first save or load. */
    static void configure(Qmp monitor) throws IOException {
        monitor.execute(
                "migrate-set-capabilities",
                Map.of(
                        "capabilities",
                        List.of(
                                Map.of("capability", "x-ignore-shared", "state", true),
                                Map.of("capability", "events", "state", true))));
        // The guest has not moved to another switch port, so it need not be woken to announce itself.
        monitor.execute("migrate-set-parameters", Map.of("announce-rounds", 0));
    }

    static void save(Qmp monitor, VmHome home, Path file) throws IOException {
        Path socket = QemuJail.of(home).outgoingStateSocket();
        Files.deleteIfExists(socket);
        byte[] state;
        try (ServerSocketChannel listener = ServerSocketChannel.open(StandardProtocolFamily.UNIX)) {
            listener.bind(UnixDomainSocketAddress.of(socket));
            JailFiles.share(socket);
            monitor.startMigration("migrate", "unix:" + QemuJail.INSIDE.outgoingStateSocket());
            try (SocketChannel stream = Sockets.acceptFromVmm(listener, home)) {
                state = Sockets.within(
                        Sockets.LIMIT, stream, () -> JailFiles.readDeviceState(Channels.newInputStream(stream)));
            }
        }
        monitor.awaitMigration();
        Files.write(file, state);
    }

    static void load(Qmp monitor, QemuJail jail, Path file) throws IOException {
        monitor.startMigration("migrate-incoming", "unix:" + QemuJail.INSIDE.incomingStateSocket());
        try (SocketChannel stream = Sockets.connect(jail.incomingStateSocket())) {
            Sockets.within(Sockets.LIMIT, stream, () -> Files.copy(file, Channels.newOutputStream(stream)));
        }
        monitor.awaitMigration();
    }
}
