package dev.ramet.hostd.command;

import dev.ramet.hostd.vmm.HostCpu;
import dev.ramet.hostd.vmm.Vmm;
import dev.ramet.hostd.vmm.qemu.Qemu;
import java.io.IOException;

/** The VMM that this host runs, and why. */
record VmmChoice(Vmm vmm, boolean emulated, String explanation) {
    static VmmChoice make() throws IOException {
        HostCpu cpu = HostCpu.detect();
        Qemu qemu = new Qemu(cpu);
        String name = "QEMU " + qemu.identity().version();
        return cpu.whyNoKvm()
                .map(reason -> new VmmChoice(
                        qemu,
                        true,
                        name + " emulates the VMs, which is slow and no boundary for hostile code, because " + reason))
                .orElseGet(() -> new VmmChoice(qemu, false, name + " runs the VMs on KVM"));
    }
}
