package dev.ramet.hostd.network.slot;

import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import dev.ramet.hostd.network.rules.Layout;
import dev.ramet.pager.linux.Descriptor;
import dev.ramet.pager.linux.Syscall;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;

/**
 * The namespace in which one VM runs, with its TAP device and its link to the hub.
 *
 * @param policyDigest of the policy table that it has
 */
public record Slot(int number, Namespace namespace, String policyDigest) {
    public static final Path TUN_DEVICE = Path.of("/dev/net/tun");

    private static final long TUNSETIFF = 0x4004_54ca;
    private static final long TUNSETOWNER = 0x4004_54cc;
    private static final short TAP_WITHOUT_PACKET_INFO = 0x1002;
    private static final int REQUEST_BYTES = 40;
    private static final int FLAGS_OFFSET = 16;

    /** Lets this user, and no other, open the TAP device. */
    public void giveTo(int uid) throws IOException {
        namespace.enter(() -> {
            try (Descriptor tun = Descriptor.open(TUN_DEVICE, Descriptor.O_RDWR);
                    Arena arena = Arena.ofConfined()) {
                MemorySegment request = arena.allocate(REQUEST_BYTES, Long.BYTES);
                request.setString(0, Layout.TAP);
                request.set(JAVA_SHORT, FLAGS_OFFSET, TAP_WITHOUT_PACKET_INFO);
                Syscall.IOCTL.call(tun.number(), TUNSETIFF, request.address());
                return Syscall.IOCTL.call(tun.number(), TUNSETOWNER, uid);
            }
        });
    }
}
