package dev.ramet.api;

import static java.util.Objects.requireNonNull;

import dev.ramet.activities.database.DatabaseAddress;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/** The {@code --ramet.catalog-*} options, which are all that a migration needs. */
@ConfigurationProperties("ramet")
record CatalogSettings(
        String catalogUrl,
        @Nullable Path catalogPasswordFile,

        @DefaultValue("" + DatabaseAddress.DEFAULT_POOL_SIZE)
        int catalogPoolSize) {
    CatalogSettings {
        requireNonNull(catalogUrl, "--ramet.catalog-url is required");
        if (catalogPoolSize < 2) {
            throw new IllegalArgumentException("--ramet.catalog-pool-size must be at least 2");
        }
        if (catalogPasswordFile != null && DatabaseAddress.of(catalogUrl).file().isPresent()) {
            throw new IllegalArgumentException("--ramet.catalog-password-file is only for PostgreSQL");
        }
    }

    DatabaseAddress address() {
        return new DatabaseAddress(catalogUrl, catalogPasswordFile, catalogPoolSize);
    }
}
