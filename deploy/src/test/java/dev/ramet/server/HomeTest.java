package dev.ramet.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class HomeTest {
    private Home home;

    @BeforeEach
    void name(@TempDir Path temporary) {
        home = new Home(temporary.resolve("a new home"));
    }

    @Test
    void secretsArePrivateAndOutliveAChangeOfPort() throws IOException {
        home.create();
        home.publish(new Ports(7000));
        String key = Files.readString(home.apiKeyFile()).strip();
        home.withdrawPorts();
        assertThat(home.publishedPorts()).isEmpty();

        home.create();
        home.publish(new Ports(8000));

        assertThat(key).matches("ramet_[0-9a-f]{48}");
        assertThat(home.exports())
                .containsExactly("export RAMET_URL=http://127.0.0.1:8000", "export RAMET_API_KEY=" + key);
        assertThat(home.publishedPorts()).contains(new Ports(8000));
        assertThat(mode(home.directory())).isEqualTo("rwx------");
        for (Path secret : List.of(home.apiKeyFile(), home.hostTokenFile(), home.clientFile())) {
            assertThat(mode(secret)).isEqualTo("rw-------");
        }
    }

    @Test
    void leavesTheModeOfASharedDirectoryAlone() throws IOException {
        Files.createDirectories(home.directory().resolve("somebody's files"));
        Files.setPosixFilePermissions(home.directory(), PosixFilePermissions.fromString("rwxr-xr-x"));

        assertThatThrownBy(home::create).hasMessageContaining("chmod 700");
        assertThat(mode(home.directory())).isEqualTo("rwxr-xr-x");
    }

    @Test
    void refusesALayoutOfALaterRelease() throws IOException {
        home.create();
        Files.writeString(home.directory().resolve("version"), "2\n");

        assertThatThrownBy(home::create).hasMessageContaining("has layout '2'");
    }

    @Test
    void refusesADamagedKeyRatherThanReplacingIt() throws IOException {
        home.create();
        Files.writeString(home.apiKeyFile(), "ramet_12");

        assertThatThrownBy(() -> home.publish(new Ports(7000))).hasMessageContaining("api-key is damaged");
    }

    @Test
    void exportsNeedAnEarlierUp() {
        assertThatThrownBy(home::exports).hasMessageContaining("run 'ramet-server up' first");
    }

    private static String mode(Path path) throws IOException {
        return PosixFilePermissions.toString(Files.getPosixFilePermissions(path));
    }
}
