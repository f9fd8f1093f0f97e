package dev.ramet.api;

import static java.util.Objects.requireNonNull;

import dev.ramet.activities.database.DatabaseAddress;
import dev.ramet.api.access.OidcTokens;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.util.unit.DataSize;

/**
 * The {@code --ramet.*} options.
 *
 * @param secretsKeyFile if absent, api keeps the key beside a catalog in SQLite
 * @param hostdPatience how long a command or a file transfer waits for a restarting hostd
 * @param execOutputBudget how much output all exec calls together may hold
 */
@ConfigurationProperties("ramet")
record Settings(
        String catalogUrl,
        @Nullable Path artifactFolder,
        @Nullable String hostdAddress,
        String hostdTokenFile,
        String bootstrapKeyFile,
        @Nullable String operatorKeyFile,
        @Nullable String secretsKeyFile,
        @Nullable String oidcIssuer,
        @Nullable String oidcAudience,
        @Nullable String oidcTenantClaim,
        @DefaultValue("90") int auditRetentionDays,
        @DefaultValue("30s") Duration hostdPatience,
        @DefaultValue("256MB") DataSize execOutputBudget) {
    private static final Pattern API_KEY = Pattern.compile("ramet_[0-9a-f]{48}");
    private static final Pattern OPERATOR_KEY = Pattern.compile("[!-~]{32,}");

    Settings {
        Objects.requireNonNull(catalogUrl, "--ramet.catalog-url is required");
        Objects.requireNonNull(hostdTokenFile, "--ramet.hostd-token-file is required");
        Objects.requireNonNull(bootstrapKeyFile, "--ramet.bootstrap-key-file is required");
        if (!isSet(secretsKeyFile) && DatabaseAddress.of(catalogUrl).file().isEmpty()) {
            throw new IllegalArgumentException(
                    "--ramet.secrets-key-file is required with PostgreSQL: every replica needs the same key");
        }
        if (isSet(oidcIssuer) != isSet(oidcAudience)) {
            throw new IllegalArgumentException("--ramet.oidc-issuer and --ramet.oidc-audience need each other");
        }
        if (auditRetentionDays < 1) {
            throw new IllegalArgumentException("--ramet.audit-retention-days must be at least 1");
        }
    }

    /** By default beside a catalog in SQLite, so that one backup takes both. */
    @Override
    public @Nullable Path artifactFolder() {
        return artifactFolder != null
                ? artifactFolder
                : besideCatalog("artifacts").orElse(null);
    }

    Optional<OidcTokens.Provider> oidcProvider() {
        return isSet(oidcIssuer)
                ? Optional.of(new OidcTokens.Provider(
                        requireNonNull(oidcIssuer),
                        requireNonNull(oidcAudience),
                        isSet(oidcTenantClaim) ? requireNonNull(oidcTenantClaim) : "ramet_tenant"))
                : Optional.empty();
    }

    byte[] readSecretsKey() throws IOException {
        return SecretsKeyFile.read(
                secretsKeyFile == null
                        ? SecretsKeyFile.createIfAbsent(
                                besideCatalog("secrets-key").orElseThrow())
                        : Path.of(secretsKeyFile));
    }

    @Nullable
    String readOperatorKey() throws IOException {
        if (operatorKeyFile == null) {
            return null;
        }
        String key = Files.readString(Path.of(operatorKeyFile)).strip();
        if (!OPERATOR_KEY.matcher(key).matches()) {
            throw new IOException(
                    operatorKeyFile + " must hold one key of at least 32 ASCII characters, without spaces");
        }
        return key;
    }

    String readHostdToken() throws IOException {
        return Files.readString(Path.of(hostdTokenFile)).strip();
    }

    String readBootstrapKey() throws IOException {
        String key = Files.readString(Path.of(bootstrapKeyFile)).strip();
        if (!API_KEY.matcher(key).matches()) {
            throw new IOException(bootstrapKeyFile + " must hold one API key: ramet_ and 48 lower-case hex digits");
        }
        return key;
    }

    private Optional<Path> besideCatalog(String name) {
        return DatabaseAddress.of(catalogUrl).file().map(file -> file.resolveSibling(name));
    }

    /** An empty variable counts as unset, as it does for the launcher. */
    private static boolean isSet(@Nullable String value) {
        return value != null && !value.isEmpty();
    }
}
