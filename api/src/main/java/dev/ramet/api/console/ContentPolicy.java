package dev.ramet.api.console;

import dev.ramet.api.preview.proxy.UrlPattern;
import java.net.URI;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The console's content security policy: its own files and API, the OIDC provider, and previews in frames. */
final class ContentPolicy {
    private ContentPolicy() {}

    static String of(ConsoleSettings settings, @Nullable UrlPattern previews) {
        Set<String> connections = new LinkedHashSet<>(List.of("'self'"));
        if (settings.oidc() != null) {
            connections.add(originOf(URI.create(settings.oidc().issuer())));
            if (settings.tokenOrigin() != null) {
                connections.add(originOf(settings.tokenOrigin()));
            }
        }
        return String.join(
                "; ",
                "default-src 'none'",
                "script-src 'self'",
                "style-src 'self'",
                "font-src 'self'",
                "img-src 'self'",
                "connect-src " + String.join(" ", connections),
                "frame-src "
                        + (previews == null
                                ? "http://*.localhost:*"
                                : previews.scheme() + "://*." + previews.domain() + previews.portSuffix()),
                "base-uri 'none'",
                "form-action 'none'",
                "frame-ancestors 'none'",
                // With no policy allowed, no string can ever become markup or script.
                "require-trusted-types-for 'script'",
                "trusted-types 'none'");
    }

    private static String originOf(URI url) {
        return url.getScheme() + "://" + url.getRawAuthority();
    }
}
