package dev.ramet.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ramet.server.supervision.Service;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.Optional;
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
        for (Path secret : List.of(
                home.apiKeyFile(),
                home.hostTokenFile(),
                home.operatorKeyFile(),
                home.secretsKeyFile(),
                home.clientFile())) {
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
    void aReleasedHomeGainsTheNewSecretsAndKeepsTheKeyThatApiMade() throws IOException {
        home.create();
        Files.writeString(home.directory().resolve("run/api.port"), "7000\n");
        Files.writeString(home.catalog().resolveSibling("secrets-key"), "ab".repeat(32) + "\n");
        assertThat(home.publishedPorts()).contains(new Ports(7000, 7003));

        home.publish(new Ports(7000, 9000));

        assertThat(home.secretsKeyFile()).hasContent("ab".repeat(32));
        assertThat(home.operatorKeyFile()).content().startsWith("ramet_operator_");
        assertThat(home.publishedPorts()).contains(new Ports(7000, 9000));

        Files.writeString(home.catalog().resolveSibling("secrets-key"), "cd".repeat(32) + "\n");
        assertThatThrownBy(() -> home.publish(new Ports(7000, 9000))).hasMessageContaining("two secrets keys");
    }

    @Test
    void theProxysPasswordReachesHostdOnNoCommandLine() throws IOException {
        String url = "http://user:password@proxy.test:3128";
        Commands commands =
                new Commands(Path.of("/opt/ramet"), new Settings(Map.of(Commands.UPSTREAM_PROXY, url)), home);
        home.create();

        home.keepUpstreamProxy(Optional.of(url));
        Service hostd = commands.hostd(new Ports(7000));
        home.keepUpstreamProxy(Optional.empty());

        assertThat(hostd.extraEnvironment()).containsEntry(Commands.UPSTREAM_PROXY, url);
        assertThat(hostd.command().toString() + commands.withSettings(HostSide.START))
                .doesNotContain("password");
        assertThat(commands.hostd(new Ports(7000)).extraEnvironment()).isEmpty();
    }

    @Test
    void exportsNeedAnEarlierUp() {
        assertThatThrownBy(home::exports).hasMessageContaining("run 'ramet-server up' first");
    }

    private static String mode(Path path) throws IOException {
        return PosixFilePermissions.toString(Files.getPosixFilePermissions(path));
    }
}
