package dev.ramet.hostd.vmm;

import dev.ramet.pager.linux.Descriptor;
import dev.ramet.pager.linux.Syscall;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/** The host's processor, as far as it matters to guests. */
public record HostCpu(String model, List<String> flags) {
    public static final Path KVM_DEVICE = Path.of("/dev/kvm");

    private static final long KVM_CREATE_VM = 0xae01;

    /** The flags for instructions and processor state. Linux adds and renames the others from release to release. */
    private static final Pattern GUEST_FEATURE = Pattern.compile("(s?sse|avx|amx|fma|bmi|xsave|movdir).*|f16c|v?aes|adx"
            + "|v?pclmulqdq|sha_ni|gfni|rdrand|rdseed|rdpid|rdtscp|movbe|popcnt|abm|hle|rtm|mpx|pku|fsgsbase|smap|smep"
            + "|umip|pcid|invpcid|clflushopt|clwb|serialize|waitpkg|la57|pdpe1gb|cx16");

    public static HostCpu detect() throws IOException {
        List<String> lines = Files.readAllLines(Path.of("/proc/cpuinfo"));
        return new HostCpu(
                "%s (family %s, model %s)"
                        .formatted(field(lines, "model name"), field(lines, "cpu family"), field(lines, "model")),
                Arrays.asList(field(lines, "flags").split(" ", -1)));
    }

    /** All that a guest's saved CPU state may depend on. A kernel or microcode update can take a feature away. */
    public String signature() {
        return "%s, flags %08x, Linux %s".formatted(model, flags.hashCode(), HostKernel.release());
    }

    /** The family and model numbers, without the name under which one design is sold. */
    public String generation() {
        return model.substring(model.lastIndexOf('(') + 1);
    }

    public List<String> guestFeatures() {
        return flags.stream().filter(GUEST_FEATURE.asMatchPredicate()).toList();
    }

    /** Some hosts have a /dev/kvm that opens but cannot run a stock kernel, so the processor's flags decide first. */
    public Optional<String> whyNoKvm() {
        if (!flags.contains("vmx") && !flags.contains("svm")) {
            return Optional.of("the processor offers neither VT-x nor AMD-V;"
                    + " turn on virtualization in the firmware, or nested virtualization for this VM");
        }
        if (!Files.exists(KVM_DEVICE)) {
            return Optional.of(KVM_DEVICE + " is missing; load the module kvm_intel or kvm_amd");
        }
        // hostd is root, and a user who asks `doctor` may not be allowed to try.
        return Files.isWritable(KVM_DEVICE) ? whyNoVm() : Optional.empty();
    }

    private static Optional<String> whyNoVm() {
        try (Descriptor kvm = Descriptor.open(KVM_DEVICE, Descriptor.O_RDWR)) {
            new Descriptor(Syscall.IOCTL.call(kvm.number(), KVM_CREATE_VM, 0)).close();
            return Optional.empty();
        } catch (IOException e) {
            return Optional.of("KVM cannot create a VM, as when another hypervisor is running: " + e.getMessage());
        }
    }

    private static String field(List<String> lines, String name) {
        return lines.stream()
                .map(line -> line.split(":", 2))
                .filter(parts -> parts.length == 2 && parts[0].strip().equals(name))
                .map(parts -> parts[1].strip())
                .findFirst()
                .orElse("");
    }
}
