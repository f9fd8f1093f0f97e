package dev.ramet.api;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Objects;
import java.util.regex.Pattern;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.util.unit.DataSize;

/**
 * The {@code --ramet.*} options.
 *
 * @param hostdPatience how long a command or a file transfer waits for a restarting hostd
 * @param execOutputBudget how much output all exec calls together may hold
 */
@ConfigurationProperties("ramet")
record Settings(
        String catalogUrl,
        String temporalAddress,
        String hostdAddress,
        String hostdTokenFile,
        String bootstrapKeyFile,
        @DefaultValue("30s") Duration hostdPatience,
        @DefaultValue("256MB") DataSize execOutputBudget) {
    private static final Pattern API_KEY = Pattern.compile("ramet_[0-9a-f]{48}");

    Settings {
        Objects.requireNonNull(catalogUrl, "--ramet.catalog-url is required");
        Objects.requireNonNull(temporalAddress, "--ramet.temporal-address is required");
        Objects.requireNonNull(hostdAddress, "--ramet.hostd-address is required");
        Objects.requireNonNull(hostdTokenFile, "--ramet.hostd-token-file is required");
        Objects.requireNonNull(bootstrapKeyFile, "--ramet.bootstrap-key-file is required");
    }

    /** Beside the catalog, so that one backup takes both. */
    Path artifactFolder() {
        return Path.of(catalogUrl.substring("jdbc:sqlite:".length())).resolveSibling("artifacts");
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
}
