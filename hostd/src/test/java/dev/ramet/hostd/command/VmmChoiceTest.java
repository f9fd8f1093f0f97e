package dev.ramet.hostd.command;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ramet.hostd.vmm.HostCpu;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class VmmChoiceTest {
    private static final HostCpu WITHOUT_KVM = new HostCpu("plain", List.of("sse2"));

    @Test
    void withoutKvmQemuEmulatesAndSaysWhatThatMeans() throws IOException {
        VmmChoice choice = VmmChoice.make(Map.of(), WITHOUT_KVM);

        assertThat(choice.emulated()).isTrue();
        assertThat(choice.explanation())
                .startsWith("QEMU")
                .contains("because Firecracker needs KVM", "no boundary for hostile code", "neither VT-x nor AMD-V");
    }

    @Test
    void aForcedChoiceNeverFallsBack() {
        Map<String, String> settings = Map.of("RAMET_VMM", "firecracker", "RAMET_FIRECRACKER", "/no/such/file");

        assertThatThrownBy(() -> VmmChoice.make(settings, WITHOUT_KVM))
                .hasMessage("RAMET_VMM asks for Firecracker, but RAMET_FIRECRACKER names /no/such/file,"
                        + " which is not a program");
    }

    @Test
    void anUnknownChoiceIsRefused() {
        assertThatThrownBy(() -> VmmChoice.make(Map.of("RAMET_VMM", "xen"), WITHOUT_KVM))
                .hasMessage("RAMET_VMM must be auto, qemu or firecracker, not xen");
    }
}
