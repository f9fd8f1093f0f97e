package dev.ramet.hostd.command;

import dev.ramet.hostd.isolation.Cgroup;
import dev.ramet.hostd.vmm.HostCpu;
import dev.ramet.hostd.vmm.Vmm;
import dev.ramet.hostd.vmm.firecracker.Firecracker;
import dev.ramet.hostd.vmm.firecracker.Installation;
import dev.ramet.hostd.vmm.qemu.Qemu;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;

/** The VMM that this host runs, and why. Choosing starts nothing. */
record VmmChoice(Driver driver, boolean emulated, String explanation) {
    private static final String SETTING = "RAMET_VMM";

    interface Driver {
        Vmm open(Cgroup instance, Path keptReleases) throws IOException;
    }

    static VmmChoice make() throws IOException {
        return make(System.getenv(), HostCpu.detect());
    }

    static VmmChoice make(Map<String, String> environment, HostCpu cpu) throws IOException {
        String wanted = environment.getOrDefault(SETTING, "");
        return switch (wanted) {
            case Qemu.NAME -> qemu(cpu, SETTING + " asks for it");
            case Firecracker.NAME -> {
                try {
                    yield firecracker(environment, cpu, SETTING + " asks for it");
                } catch (IOException e) {
                    throw new IOException(SETTING + " asks for Firecracker, but " + e.getMessage(), e);
                }
            }
            case "", "auto" -> {
                try {
                    yield firecracker(environment, cpu, "it is installed and KVM works");
                } catch (IOException e) {
                    yield qemu(
                            cpu, cpu.whyNoKvm().isPresent() ? "Firecracker needs KVM" : String.valueOf(e.getMessage()));
                }
            }
            default -> throw new IOException(SETTING + " must be auto, qemu or firecracker, not " + wanted);
        };
    }

    private static VmmChoice firecracker(Map<String, String> environment, HostCpu cpu, String why) throws IOException {
        Installation installation = Installation.find(environment);
        Optional<String> noKvm = cpu.whyNoKvm();
        if (noKvm.isPresent()) {
            throw new IOException(noKvm.get());
        }
        Installation.checkHost();
        return new VmmChoice(
                (instance, kept) -> new Firecracker(installation, cpu, instance.forPagerHelper(), kept),
                false,
                "Firecracker " + installation.release().name() + " runs the VMs, because " + why);
    }

    private static VmmChoice qemu(HostCpu cpu, String why) throws IOException {
        Qemu qemu = new Qemu(cpu);
        String chosen = "QEMU " + qemu.identity().version() + " runs the VMs, because " + why;
        return cpu.whyNoKvm()
                .map(reason -> new VmmChoice(
                        (_, _) -> qemu,
                        true,
                        chosen + ". It emulates them, which is slow and no boundary for hostile code: " + reason))
                .orElseGet(() -> new VmmChoice((_, _) -> qemu, false, chosen + ". It uses KVM"));
    }
}
