package dev.ramet.hostd.vmm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ramet.hostd.failure.IncompatibleException;
import java.util.List;
import org.junit.jupiter.api.Test;

class CompatibilityTest {
    private static final HostCpu XEON = new HostCpu("Xeon 8375C (family 6, model 106)", List.of("avx2", "rtm", "pti"));
    private static final HostCpu EPYC = new HostCpu("EPYC (family 25, model 1)", List.of("avx2"));
    private static final VmmIdentity EMULATED = new VmmIdentity("qemu", "7.2", "emulated-1", "Xeon, Linux 6.1");
    private static final VmmIdentity FIRECRACKER = new VmmIdentity("firecracker", "1.17.0", "kvm-1", "Xeon, Linux 6.1");

    @Test
    void anEmulatedGuestDependsOnNeitherProcessorNorKernel() throws IncompatibleException {
        Compatibility moved =
                new Compatibility(EMULATED, new VmmIdentity("qemu", "7.2", "emulated-1", "EPYC, Linux 7"));

        moved.requireSameMachine();
        moved.requireProcessor(XEON, EPYC);
        assertThat(moved.isCertain()).isTrue();
    }

    @Test
    void aNewKernelOrALaterReleaseIsTried() throws IncompatibleException {
        Compatibility newKernel =
                new Compatibility(FIRECRACKER, new VmmIdentity("firecracker", "1.17.0", "kvm-1", "Xeon, Linux 6.12"));
        Compatibility newQemu = new Compatibility(EMULATED, new VmmIdentity("qemu", "10.0", "emulated-1", ""));

        newKernel.requireSameMachine();
        newKernel.requireProcessor(XEON, new HostCpu("Xeon 6338 (family 6, model 106)", List.of("rtm", "avx2", "new")));
        newQemu.requireSameMachine();
        assertThat(newKernel.isCertain()).isFalse();
        assertThat(newQemu.isCertain()).isFalse();
    }

    @Test
    void anotherVmmAcceleratorOrEarlierReleaseIsRefusedNamingBothSides() {
        for (VmmIdentity runner : List.of(
                EMULATED,
                new VmmIdentity("qemu", "7.2", "kvm-1", "Xeon"),
                new VmmIdentity("firecracker", "1.17.0", "kvm-2", "Xeon"),
                new VmmIdentity("firecracker", "1.17.0-dev", "kvm-1", "Xeon"))) {
            assertThatThrownBy(new Compatibility(FIRECRACKER, runner)::requireSameMachine)
                    .hasMessageContainingAll("firecracker 1.17.0 (kvm-1) on Xeon, Linux 6.1", runner.toString());
        }
    }

    @Test
    void aGuestOnKvmNeedsItsProcessorModelAndEveryInstruction() {
        Compatibility same = new Compatibility(FIRECRACKER, FIRECRACKER);

        assertThatThrownBy(() -> same.requireProcessor(XEON, EPYC)).hasMessageEndingWith("processor model differs");
        assertThatThrownBy(() -> same.requireProcessor(XEON, new HostCpu(XEON.model(), List.of("avx2"))))
                .hasMessageEndingWith("no longer offers rtm");
    }
}
