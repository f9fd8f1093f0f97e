package dev.ramet.hostd.vmm;

import dev.ramet.pager.linux.Syscall;
import java.io.IOException;
import java.io.InputStream;
import java.io.RandomAccessFile;
import java.lang.foreign.Arena;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Set;

/** Files that pass between hostd and a jailed VMM. */
public final class JailFiles {
    private static final int MAX_DEVICE_STATE_BYTES = 16 << 20;
    private static final long CHARACTER_DEVICE = 0x2000;

    private JailFiles() {}

    /** Lets the VMM use a file or socket that root made. Nobody else can reach the jail. */
    public static void share(Path file) throws IOException {
        Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rw-rw-rw-"));
    }

    /** Makes a node for one of the host's character devices, whatever the permissions of the host's own. */
    public static void copyDevice(Path device, Path node) throws IOException {
        long number = (long) Files.getAttribute(device, "unix:rdev");
        try (Arena arena = Arena.ofConfined()) {
            Syscall.MKNOD.call(arena.allocateFrom(node.toString()).address(), CHARACTER_DEVICE, number);
        }
        share(node);
    }

    /** Closes a device's node to the VMM, if there is one. With more userfaultfds it could stall the kernel at will. */
    public static void revoke(Path node) throws IOException {
        if (Files.exists(node)) {
            Files.setPosixFilePermissions(node, Set.of());
        }
    }

    /** Makes a file that a VMM can map as guest memory. It stays empty, since the pager maps over it. */
    public static void makeEmptyRam(Path file, MachineSize size) throws IOException {
        try (RandomAccessFile ram = new RandomAccessFile(file.toFile(), "rw")) {
            ram.setLength(size.memoryBytes());
        }
        share(file);
    }

    public static byte[] readDeviceState(InputStream fromVmm) throws IOException {
        byte[] state = fromVmm.readNBytes(MAX_DEVICE_STATE_BYTES + 1);
        if (state.length > MAX_DEVICE_STATE_BYTES) {
            throw new IOException("the VMM's device state is over " + MAX_DEVICE_STATE_BYTES + " bytes");
        }
        return state;
    }
}
