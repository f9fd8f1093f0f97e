package dev.ramet.api.console;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ramet.api.preview.proxy.UrlPattern;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.springframework.core.env.MapPropertySource;
import org.springframework.core.env.StandardEnvironment;

class ConsoleSettingsTest {
    @Test
    void thePolicyOpensOnlyTheOriginsThatAreConfigured() {
        ConsoleSettings settings = read(Map.of(
                "ramet.oidc-issuer", "https://login.test:8443/realms/a",
                "ramet.oidc-audience", "ramet",
                "ramet.oidc-client-id", "console",
                "ramet.oidc-token-origin", "https://tokens.test/"));

        assertThat(ContentPolicy.of(settings, UrlPattern.parse("https://*.previews.test")))
                .contains("connect-src 'self' https://login.test:8443 https://tokens.test;")
                .contains("frame-src https://*.previews.test;")
                .doesNotContain("unsafe");
        assertThat(ContentPolicy.of(read(Map.of()), null)).contains("connect-src 'self';");
    }

    @Test
    void temporalsLinkIsToTheNamespace() {
        assertThat(temporalLink("https://temporal.test/")).isEqualTo("https://temporal.test/namespaces/default");
        var settings = read(Map.of("ramet.temporal-ui-url", "https://test/ui", "ramet.temporal-namespace", "a/b"));
        assertThat(new TemporalResource(settings).readTemporalLinks().uiUrl())
                .isEqualTo("https://test/ui/namespaces/a%2Fb");
        assertThat(temporalLink("")).isNull();
    }

    @Test
    void aBadOptionIsRefusedByName() {
        assertThatThrownBy(() -> read(Map.of("ramet.oidc-client-id", "console")))
                .hasMessageContaining("--ramet.oidc-issuer");
        for (String url : List.of("javascript:alert(1)", "temporal.test", "https://a:b@temporal.test", "http://a b")) {
            assertThatThrownBy(() -> temporalLink(url)).hasMessageContaining("--ramet.temporal-ui-url must be");
        }
    }

    private static @Nullable String temporalLink(String option) {
        return new TemporalResource(read(Map.of("ramet.temporal-ui-url", option)))
                .readTemporalLinks()
                .uiUrl();
    }

    private static ConsoleSettings read(Map<String, Object> options) {
        StandardEnvironment environment = new StandardEnvironment();
        environment.getPropertySources().addFirst(new MapPropertySource("options", options));
        return ConsoleSettings.read(environment);
    }
}
