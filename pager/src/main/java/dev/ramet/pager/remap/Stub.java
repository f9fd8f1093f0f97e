package dev.ramet.pager.remap;

import static dev.ramet.pager.remap.Registers.Name.EFLAGS;
import static dev.ramet.pager.remap.Registers.Name.R10;
import static dev.ramet.pager.remap.Registers.Name.R11;
import static dev.ramet.pager.remap.Registers.Name.R12;
import static dev.ramet.pager.remap.Registers.Name.R15;
import static dev.ramet.pager.remap.Registers.Name.R8;
import static dev.ramet.pager.remap.Registers.Name.R9;
import static dev.ramet.pager.remap.Registers.Name.RAX;
import static dev.ramet.pager.remap.Registers.Name.RBP;
import static dev.ramet.pager.remap.Registers.Name.RBX;
import static dev.ramet.pager.remap.Registers.Name.RCX;
import static dev.ramet.pager.remap.Registers.Name.RDI;
import static dev.ramet.pager.remap.Registers.Name.RDX;
import static dev.ramet.pager.remap.Registers.Name.RIP;
import static dev.ramet.pager.remap.Registers.Name.RSI;
import static dev.ramet.pager.remap.Registers.Name.RSP;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;

/**
 * Sends a stopped thread into code that runs a plan and then puts every register back by itself. One write of the
 * registers commits it, so the tracer may die at any moment without harming the VMM.
 */
final class Stub {
    private static final byte[] CODE = loadCode();

    /** In the order in which the code pops them. */
    private static final List<Registers.Name> SAVED =
            List.of(R15, R12, RBP, RBX, R11, R10, R9, R8, RAX, RCX, RDX, RSI, RDI, EFLAGS, RIP);

    /** The code's return skips both: the plan's path, and the thread's own red zone. */
    private static final int PATH_BYTES = 128;

    private static final int RED_ZONE_BYTES = 128;

    private static final long AT_SYSINFO_EHDR = 33;
    private static final long E_SHOFF = 0x28;
    private static final long E_SHNUM = 0x3c;
    private static final long SECTION_HEADER_BYTES = 64;

    private Stub() {}

    static void launch(Tracee tracee, PlanFile plan) throws IOException {
        enter(tracee, plan, tracee.registers().asResumed());
    }

    /** Returns once the plan has run, with the thread stopped where it was. The tracer's death before that kills it. */
    static void run(Tracee tracee, PlanFile plan) throws IOException {
        Registers resumed = tracee.registers().asResumed();
        long trapAddress = spareCodeAddress(tracee) + CODE.length - 1;
        enter(tracee, plan, resumed.with(RIP, trapAddress));
        tracee.runToTrap();
        tracee.setRegisters(resumed);
    }

    private static void enter(Tracee tracee, PlanFile plan, Registers resumed) throws IOException {
        Path planInVmm = plan.pathInVmm();
        byte[] path = planInVmm.toString().getBytes(UTF_8);
        if (path.length >= PATH_BYTES) {
            throw new IOException("the path " + planInVmm + " is longer than " + (PATH_BYTES - 1) + " bytes");
        }
        byte[] frame = new byte[SAVED.size() * Long.BYTES + PATH_BYTES];
        ByteBuffer out = ByteBuffer.wrap(frame).order(ByteOrder.nativeOrder());
        SAVED.forEach(name -> out.putLong(resumed.get(name)));
        out.put(path);

        long frameAddress = resumed.get(RSP) - RED_ZONE_BYTES - frame.length;
        long codeAddress = spareCodeAddress(tracee);
        tracee.write(codeAddress, CODE);
        tracee.write(frameAddress, frame);
        tracee.setRegisters(resumed.with(RIP, codeAddress)
                .with(RSP, frameAddress)
                .with(RDI, frameAddress + frame.length - PATH_BYTES)
                .with(RSI, Files.size(plan.path())));
    }

    /** The vDSO's section headers: executable in every process, and never read at run time. */
    private static long spareCodeAddress(Tracee tracee) throws IOException {
        long vdso = vdsoAddress(tracee.pid());
        long sections = tracee.readWord(vdso + E_SHNUM) & 0xffff;
        if (sections * SECTION_HEADER_BYTES < CODE.length + Long.BYTES) {
            throw new IOException("its vDSO has no room for the mapping stub");
        }
        return vdso + tracee.readWord(vdso + E_SHOFF);
    }

    private static long vdsoAddress(long pid) throws IOException {
        ByteBuffer entries = ByteBuffer.wrap(Files.readAllBytes(Path.of("/proc/" + pid + "/auxv")))
                .order(ByteOrder.nativeOrder());
        while (entries.hasRemaining()) {
            long type = entries.getLong();
            long value = entries.getLong();
            if (type == AT_SYSINFO_EHDR) {
                return value;
            }
        }
        throw new IOException("it has no vDSO; boot the host without vdso=0");
    }

    private static byte[] loadCode() {
        try (InputStream listing = requireNonNull(Stub.class.getResourceAsStream("stub.x86_64.hex"))) {
            return HexFormat.of().parseHex(new String(listing.readAllBytes(), UTF_8).replaceAll("#.*|\\s", ""));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
