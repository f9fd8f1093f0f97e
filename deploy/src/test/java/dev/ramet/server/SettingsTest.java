package dev.ramet.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SettingsTest {
    @Test
    void emptySettingsTakeTheDefaults() {
        Settings settings = new Settings(Map.of("HOME", "/home/a b", "RAMET_HOME", "", "RAMET_PORT", ""));

        assertThat(settings.home()).isEqualTo(Path.of("/home/a b/.ramet"));
        assertThat(settings.cache()).isEqualTo(Path.of("/home/a b/.cache/ramet"));
        assertThat(settings.port()).isEqualTo(7263);
        assertThat(settings.memoryBudgetMib()).isEmpty();
        assertThat(settings.readyTimeout()).hasMinutes(10);
    }

    @Test
    void theReadyTimeoutIsInSeconds() {
        assertThat(new Settings(Map.of("RAMET_READY_TIMEOUT_SECONDS", "1800")).readyTimeout())
                .hasMinutes(30);
        assertThatThrownBy(new Settings(Map.of("RAMET_READY_TIMEOUT_SECONDS", "0"))::readyTimeout)
                .hasMessageStartingWith("RAMET_READY_TIMEOUT_SECONDS must be");
    }

    @Test
    void hostdCanFindFirecrackerFromAnotherDirectory() {
        Settings settings = new Settings(Map.of("PATH", "/opt/tools", "RAMET_JAILER", "bin/jailer"));
        Commands commands = new Commands(Path.of("/opt/ramet"), settings, new Home(settings.home()));

        assertThat(commands.withSettings(HostSide.START))
                .contains(
                        "PATH=/opt/tools",
                        "RAMET_JAILER=" + Path.of("bin/jailer").toAbsolutePath());
    }

    @Test
    void networkAndIdentitySettingsReachTheirServices() {
        Settings settings = new Settings(Map.of(
                "RAMET_OPEN_RANGES",
                "203.0.113.0/24",
                "RAMET_OIDC_TENANT_CLAIM",
                "org",
                "RAMET_OIDC_ISSUER",
                "https://login.test"));
        Commands commands = new Commands(Path.of("/opt/ramet"), settings, new Home(settings.home()));

        assertThat(commands.withSettings(HostSide.START)).contains("RAMET_OPEN_RANGES=203.0.113.0/24");
        assertThat(commands.api(new Ports(7000)).command())
                .contains("--ramet.oidc-tenant-claim=org", "--ramet.preview-port=7003");
        assertThatThrownBy(settings::checkOidc).hasMessageContaining("RAMET_OIDC_AUDIENCE");
    }

    @Test
    void everyVariableThatHostdTakesAsAnOptionCrossesSudo() throws IOException {
        String options =
                Files.readString(Path.of("../hostd/src/main/java/dev/ramet/hostd/network/NetworkOptions.java"));
        Map<String, String> variables = Pattern.compile("RAMET_[A-Z_]+")
                .matcher(options)
                .results()
                .map(MatchResult::group)
                .filter(name -> !name.equals(Commands.UPSTREAM_PROXY))
                .distinct()
                .collect(Collectors.toMap(name -> name, _ -> "/value"));
        Settings settings = new Settings(variables);

        assertThat(new Commands(Path.of("/opt/ramet"), settings, new Home(settings.home()))
                        .withSettings(HostSide.START))
                .containsAll(variables.keySet().stream()
                        .map(name -> name + "=/value")
                        .toList())
                .contains("RAMET_NETWORK=/value");
    }

    @Test
    void previewsGetAPortOfTheirOwn() {
        assertThat(Ports.choose(65533, Optional.empty()).preview()).isEqualTo(65532);
        assertThat(Ports.choose(7000, Optional.of(8080)).preview()).isEqualTo(8080);
        assertThatThrownBy(() -> Ports.choose(7000, Optional.of(7002))).hasMessageContaining("RAMET_PREVIEW_PORT");
    }

    @ParameterizedTest
    @ValueSource(strings = {"http", "-1", "65534", "80.5", "99999999999999"})
    void aBadPortIsRefusedByName(String port) {
        assertThatThrownBy(new Settings(Map.of("RAMET_PORT", port))::port)
                .hasMessage("RAMET_PORT must be a whole number from 0 to 65533, not '%s'", port);
    }

    @Test
    void hostSettingsCrossSudoAndClientSecretsDoNot() {
        Settings settings = new Settings(Map.of("RAMET_HOME", "state", "RAMET_VMM", "qemu", "RAMET_API_KEY", "secret"));
        Commands commands = new Commands(Path.of("/opt/ramet"), settings, new Home(settings.home()));

        assertThat(commands.withSettings(HostSide.START))
                .contains("RAMET_HOME=" + Path.of("state").toAbsolutePath(), "RAMET_VMM=qemu")
                .noneMatch(word -> word.contains("secret"));
    }
}
