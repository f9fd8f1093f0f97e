package dev.ramet.hostd.vmm.firecracker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ReleaseTest {
    private static final Path PROGRAM = Path.of("/opt/firecracker");

    @ParameterizedTest
    @CsvSource({"1.16.1, true", "1.16.2, true", "1.17.0-dev, true", "1.17.0, false", "1.100.0, false", "2.0.0, false"})
    void supportedReleasesKnowWhetherTheyNeedTheVsockWorkaround(String name, boolean needed) throws IOException {
        Release release = Release.parse("Firecracker v" + name + "\n\nsome log line");

        release.requireSupported(PROGRAM);

        assertThat(release.name()).isEqualTo(name);
        assertThat(release.losesVsockAfterBarePause()).isEqualTo(needed);
    }

    @ParameterizedTest
    @ValueSource(strings = {"1.16.0", "1.16.1-dev", "1.9.9", "0.25.2"})
    void olderReleasesAreRefusedByName(String name) {
        assertThatThrownBy(() -> Release.parse("Firecracker v" + name).requireSupported(PROGRAM))
                .hasMessage("/opt/firecracker is Firecracker " + name + ", and Ramet needs 1.16.1 or later");
    }
}
