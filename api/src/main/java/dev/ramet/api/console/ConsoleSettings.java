package dev.ramet.api.console;

import static java.util.Objects.requireNonNullElse;

import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import org.springframework.core.env.PropertyResolver;

/**
 * The {@code --ramet.*} options that the console needs. An empty one counts as unset.
 *
 * @param folder the built console; without it none is served
 * @param tokenOrigin where the provider's token endpoint is, if not at its issuer
 */
record ConsoleSettings(
        @Nullable Path folder,
        SignInResource.@Nullable OidcClient oidc,
        @Nullable URI tokenOrigin,
        @Nullable URI temporalUi,
        String temporalNamespace) {
    static ConsoleSettings read(PropertyResolver options) {
        String folder = text(options, "console-dir");
        return new ConsoleSettings(
                folder == null ? null : Path.of(folder),
                oidcClient(options),
                url(options, "oidc-token-origin"),
                url(options, "temporal-ui-url"),
                requireNonNullElse(text(options, "temporal-namespace"), "default"));
    }

    private static SignInResource.@Nullable OidcClient oidcClient(PropertyResolver options) {
        String clientId = text(options, "oidc-client-id");
        if (clientId == null) {
            return null;
        }
        URI issuer = url(options, "oidc-issuer");
        String audience = text(options, "oidc-audience");
        if (issuer == null || audience == null) {
            throw new IllegalArgumentException(
                    "--ramet.oidc-client-id needs --ramet.oidc-issuer and --ramet.oidc-audience");
        }
        return new SignInResource.OidcClient(
                issuer.toString(), clientId, audience, requireNonNullElse(text(options, "oidc-scope"), "openid"));
    }

    private static @Nullable URI url(PropertyResolver options, String name) {
        String given = text(options, name);
        if (given == null) {
            return null;
        }
        String refusal =
                "--ramet.%s must be an http or https URL without a user, a query or a fragment".formatted(name);
        URI url;
        try {
            url = new URI(given);
        } catch (URISyntaxException e) {
            throw new IllegalArgumentException(refusal, e);
        }
        if (!("http".equals(url.getScheme()) || "https".equals(url.getScheme()))
                || url.getHost() == null
                || url.getUserInfo() != null
                || url.getQuery() != null
                || url.getFragment() != null) {
            throw new IllegalArgumentException(refusal);
        }
        return url;
    }

    private static @Nullable String text(PropertyResolver options, String name) {
        String value = options.getProperty("ramet." + name);
        return value == null || value.isEmpty() ? null : value;
    }
}
