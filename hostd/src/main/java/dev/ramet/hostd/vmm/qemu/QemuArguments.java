package dev.ramet.hostd.vmm.qemu;

import static dev.ramet.hostd.vmm.qemu.QemuJail.INSIDE;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import dev.ramet.hostd.network.rules.Layout;
import dev.ramet.hostd.vmm.BootFiles;
import dev.ramet.hostd.vmm.MachineSize;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** The virtual hardware of a QEMU microvm. Saved state fits only the same devices: a change needs a new revision. */
record QemuArguments(boolean kvm, int majorVersion) {
    static final int HARDWARE_REVISION = 1;

    /**
     * Before it, the emulator's cmpxchg16b can leave an earlier operand in the flags, the direction flag among them. The
     * guest kernel's allocator runs that instruction all the time.
     */
    private static final int FIRST_MAJOR_WITH_SOUND_CMPXCHG16B = 8;

    /** Up to it, the emulator translates a library anew for each address, which triples a process's start. */
    private static final int LAST_MAJOR_WITHOUT_RANDOM_ADDRESSES = 7;

    /** Saved state from up to it has none. Without them, the firmware of QEMU 10 never finds the kernel. */
    private static final int LAST_MAJOR_EMULATED_WITHOUT_OPTION_ROMS = 7;

    /** Without ERMS and FSRM, whose byte-wise copies are slow to emulate, and without five-level paging. */
    private static final String EMULATED = "-accel tcg,tb-size=32 -cpu max,erms=off,fsrm=off,la57=off";

    /**
     * With a thread each, one vCPU can keep a translation of code that another was patching. The guest's kernel then
     * dies on a breakpoint that is no longer there.
     */
    private static final String TAKING_TURNS = EMULATED.replace("-accel tcg", "-accel tcg,thread=single");

    private static final String ACCELERATED = "-accel kvm -cpu host";

    List<String> forBoot(MachineSize size) throws IOException {
        String kernelArguments = BootFiles.KERNEL_ARGUMENTS + " reboot=t ramet.link=serial";
        if (!kvm) {
            // The emulator does not speculate, so mitigations would only slow the guest.
            kernelArguments += " mitigations=off tsc=reliable tsc_early_khz=" + TscFrequency.measureKhz();
            if (majorVersion < FIRST_MAJOR_WITH_SOUND_CMPXCHG16B) {
                // For the kernel alone, since programs built for x86-64-v2 refuse a processor without it.
                kernelArguments += " clearcpuid=cx16";
            }
            if (majorVersion <= LAST_MAJOR_WITHOUT_RANDOM_ADDRESSES) {
                kernelArguments += " norandmaps";
            }
        }
        List<String> arguments = machine(size);
        arguments.addAll(List.of("-append", kernelArguments));
        arguments.addAll(List.of(
                "-kernel",
                INSIDE.kernel().toString(),
                "-initrd",
                INSIDE.initramfs().toString()));
        return arguments;
    }

    List<String> forRestore(MachineSize size) {
        List<String> arguments = machine(size);
        arguments.addAll(List.of("-no-reboot", "-incoming", "defer"));
        return arguments;
    }

    private List<String> machine(MachineSize size) {
        // The disk waits out a restart of hostd, and stops the VM rather than show the guest an error.
        String line = """
            -machine microvm,memory-backend=ram,pit=off,pic=off,rtc=on
            -nodefaults -no-user-config -display none -S -name debug-threads=on
            -sandbox on,obsolete=deny,elevateprivileges=deny,spawn=deny,resourcecontrol=deny
            -smp %d -m %d -object memory-backend-file,id=ram,size=%dM,mem-path=%s,share=on
            -qmp unix:%s,server=on,wait=off -serial file:%s
            -global virtio-mmio.force-legacy=false
            -blockdev nbd,node-name=disk,server.type=unix,server.path=%s,reconnect-delay=86400,discard=unmap
            -device virtio-blk-device,drive=disk,werror=stop,rerror=stop
            -netdev tap,id=net,ifname=%s,script=no,downscript=no -device virtio-net-device,netdev=net,mac=%s
            -device virtio-rng-device
            -device virtio-serial-device,max_ports=2
            -chardev socket,id=link,path=%s,server=on,wait=off -device virtserialport,chardev=link,name=ramet
            """.formatted(
                                size.vcpus(),
                                size.memoryMib(),
                                size.memoryMib(),
                                INSIDE.ram(),
                                INSIDE.monitorSocket(),
                                INSIDE.console(),
                                INSIDE.diskSocket(),
                                Layout.TAP,
                                Layout.GUEST_MAC,
                                INSIDE.linkSocket())
                + accelerator(size);
        return new ArrayList<>(Splitter.on(CharMatcher.whitespace()).splitToList(line));
    }

    private String accelerator(MachineSize size) {
        if (kvm) {
            return ACCELERATED;
        }
        String roms = majorVersion <= LAST_MAJOR_EMULATED_WITHOUT_OPTION_ROMS ? "-machine x-option-roms=off " : "";
        return roms + (size.vcpus() > 1 ? TAKING_TURNS : EMULATED);
    }
}
