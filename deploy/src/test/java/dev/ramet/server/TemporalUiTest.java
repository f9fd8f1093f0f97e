package dev.ramet.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class TemporalUiTest {
    private static final Ports PORTS = new Ports(7000);

    @Test
    void apiLinksToThePortThatTemporalServes() {
        assertThat(options(Map.of("RAMET_TEMPORAL_UI_PORT", "8233")))
                .containsExactly("--ui-port=8233", "--ramet.temporal-ui-url=http://127.0.0.1:8233");
        assertThat(options(Map.of())).containsExactly("--headless");
        assertThat(options(Map.of("RAMET_TEMPORAL_UI_PORT", "0"))).hasSize(2).doesNotContain("--ui-port=0");
        assertThat(options(Map.of("RAMET_TEMPORAL_UI_PORT", "off"))).containsExactly("--headless");
        assertThat(options(Map.of("RAMET_TEMPORAL_UI_PORT", "8233", "RAMET_TEMPORAL_UI_URL", "https://t.test")))
                .containsExactly("--ui-port=8233", "--ramet.temporal-ui-url=https://t.test");
    }

    @Test
    void aBadPortIsRefusedByName() {
        for (String port : List.of("7002", "65536", "none")) {
            assertThatThrownBy(() -> options(Map.of("RAMET_TEMPORAL_UI_PORT", port)))
                    .hasMessageContaining("RAMET_TEMPORAL_UI_PORT");
        }
    }

    private static List<String> options(Map<String, String> environment) {
        Settings settings = new Settings(environment);
        Commands commands = new Commands(Path.of("/opt/ramet"), settings, new Home(settings.home()));
        TemporalUi ui = TemporalUi.choose(settings, PORTS);
        return Stream.of(ui.servedBy(commands.temporal(PORTS)), ui.linkedFrom(commands.api(PORTS)))
                .flatMap(service -> service.command().stream())
                .filter(argument -> argument.matches("--(headless|ui-port=.*|ramet.temporal-ui-url=.*)"))
                .toList();
    }
}
