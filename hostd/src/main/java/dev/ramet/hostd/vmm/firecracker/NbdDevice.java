package dev.ramet.hostd.vmm.firecracker;

import static dev.ramet.hostd.netlink.Netlink.nested;
import static dev.ramet.hostd.netlink.Netlink.text;
import static dev.ramet.hostd.netlink.Netlink.u32;
import static dev.ramet.hostd.netlink.Netlink.u64;

import dev.ramet.hostd.netlink.Netlink;
import dev.ramet.pager.linux.Syscall;
import dev.ramet.pager.linux.SyscallException;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;

/**
 * The kernel NBD device of the VM that has this directory. The kernel knows the device by that path too, so a stale
 * number never leads to another's device. hostd never opens one: killed in the middle of I/O, it would wait for itself.
 */
public record NbdDevice(Path vmDirectory) {
    private static final int CONNECT = 1;
    private static final int DISCONNECT = 2;
    private static final int RECONFIGURE = 3;
    private static final int INDEX = 1;
    private static final int SIZE_BYTES = 2;
    private static final int BLOCK_SIZE_BYTES = 3;
    private static final int SERVER_FLAGS = 5;
    private static final int CLIENT_FLAGS = 6;
    private static final int SOCKETS = 7;
    private static final int DEAD_CONNECTION_TIMEOUT = 8;
    private static final int BACKEND_IDENTIFIER = 10;
    private static final int SOCKET_ITEM = 1;
    private static final int SOCKET_DESCRIPTOR = 1;
    private static final long DESTROY_ON_DISCONNECT = 1;
    private static final long BLOCK_BYTES = 4096;
    private static final long BLOCK_DEVICE_FOR_OWNER = 0x6000 | 0x180;

    /** Above the host's own devices, which would otherwise be deleted on disconnect, and within the minor numbers. */
    private static final int FIRST_INDEX = 1024;

    private static final int END_INDEX = 32_768;
    private static final int TRIES = 64;
    private static final Path UDEV = Path.of("/run/udev");
    private static final Duration OUTAGE_LIMIT = Duration.ofDays(30);

    /** A request that was in flight when hostd died is sent again only when this runs out. */
    private static final String RESEND_MILLIS = "1000";

    static Netlink kernel() throws IOException {
        try {
            return Netlink.family("nbd");
        } catch (IOException e) {
            throw new IOException("the kernel has no NBD driver; load it with `modprobe nbd`", e);
        }
    }

    /** udev would read each guest's disk as root, and act on the labels and volumes that it found there. */
    static void hideFromUdev() throws IOException {
        if (Files.isDirectory(UDEV)) {
            Files.writeString(
                    Files.createDirectories(UDEV.resolve("rules.d")).resolve("10-ramet-nbd.rules"),
                    "KERNEL==\"nbd[1-9][0-9][0-9][0-9]*\", ENV{UDEV_DISABLE_PERSISTENT_STORAGE_RULES_FLAG}=\"1\","
                            + " ENV{SYSTEMD_READY}=\"0\", OPTIONS:=\"nowatch\"\n");
        }
    }

    /** Connects a new device to the server, and makes a node for it that only the user can open. */
    void attach(Path server, Path node, int uid) throws IOException {
        int index = connect(server);
        Files.writeString(sysfs(index, "queue/io_timeout"), RESEND_MILLIS);
        String[] numbers = Files.readString(sysfs(index, "dev")).strip().split(":", -1);
        long major = Long.parseLong(numbers[0]);
        long minor = Long.parseLong(numbers[1]);
        try (Arena arena = Arena.ofConfined()) {
            long device = (minor & 0xff) | (major << 8) | ((minor & ~0xffL) << 12);
            Syscall.MKNOD.call(arena.allocateFrom(node.toString()).address(), BLOCK_DEVICE_FOR_OWNER, device);
        }
        Files.setAttribute(node, "unix:uid", uid);
    }

    private int connect(Path server) throws IOException {
        try (NbdClientSocket client = NbdClientSocket.connect(server)) {
            for (int tries = 1; ; tries++) {
                int index = ThreadLocalRandom.current().nextInt(FIRST_INDEX, END_INDEX);
                // Noted first, so that a crash cannot leave a device that nobody knows of.
                Files.writeString(indexFile(), Integer.toString(index));
                try {
                    kernel().send(
                                    CONNECT,
                                    u32(INDEX, index),
                                    u64(SIZE_BYTES, client.sizeBytes()),
                                    u64(BLOCK_SIZE_BYTES, BLOCK_BYTES),
                                    u64(SERVER_FLAGS, client.serverFlags()),
                                    u64(CLIENT_FLAGS, DESTROY_ON_DISCONNECT),
                                    u64(DEAD_CONNECTION_TIMEOUT, OUTAGE_LIMIT.toSeconds()),
                                    sockets(client),
                                    identifier());
                    return index;
                } catch (SyscallException e) {
                    if (e.errno() != SyscallException.EBUSY || tries == TRIES) {
                        throw new IOException("cannot connect /dev/nbd" + index + ": errno " + e.errno(), e);
                    }
                }
            }
        }
    }

    /** Gives the device, whose I/O has been waiting, to a new server. */
    void reconnect(Path server) throws IOException {
        int index = index().orElseThrow(() -> new IOException("its NBD device is gone"));
        try (NbdClientSocket client = NbdClientSocket.connect(server)) {
            kernel().send(RECONFIGURE, u32(INDEX, index), sockets(client), identifier());
        }
    }

    /** Fails the waiting I/O, without which a killed VMM cannot end. The device goes when the VMM has closed it. */
    public void detach() throws IOException {
        Optional<Integer> index = index();
        if (index.isPresent()) {
            try {
                kernel().send(DISCONNECT, u32(INDEX, index.get()));
            } catch (SyscallException e) {
                if (index().isPresent()) {
                    throw new IOException("cannot disconnect /dev/nbd" + index.get() + ": errno " + e.errno(), e);
                }
            }
        }
    }

    private Optional<Integer> index() throws IOException {
        try {
            int index = Integer.parseInt(Files.readString(indexFile()));
            return Optional.of(index).filter(_ -> vmDirectory.toString().equals(backend(index)));
        } catch (NoSuchFileException | NumberFormatException neverConnected) {
            return Optional.empty();
        }
    }

    private static String backend(int index) {
        try {
            return Files.readString(sysfs(index, "backend")).strip();
        } catch (IOException gone) {
            return "";
        }
    }

    private static byte[] sockets(NbdClientSocket client) {
        return nested(
                SOCKETS,
                nested(SOCKET_ITEM, u32(SOCKET_DESCRIPTOR, client.socket().number())));
    }

    private byte[] identifier() {
        return text(BACKEND_IDENTIFIER, vmDirectory.toString());
    }

    private Path indexFile() {
        return vmDirectory.resolve("nbd-index");
    }

    private static Path sysfs(int index, String file) {
        return Path.of("/sys/block/nbd" + index, file);
    }
}
