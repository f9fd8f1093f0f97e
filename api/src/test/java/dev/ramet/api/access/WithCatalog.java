package dev.ramet.api.access;

import dev.ramet.activities.catalog.Catalog;
import dev.ramet.activities.catalog.Tenants;
import dev.ramet.activities.fixtures.OnEachEngine;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** A catalog, and a clock that only the test moves. */
abstract class WithCatalog extends OnEachEngine {
    volatile Instant now = Instant.parse("2030-01-01T00:00:00Z");
    final InstantSource clock = () -> now;
    Catalog catalog;

    @BeforeEach
    void openCatalog(@TempDir Path folder) {
        catalog = new Catalog(newCatalog(folder.resolve("catalog.db")), clock);
        catalog.tenants().add(Tenants.DEFAULT);
    }

    @AfterEach
    void closeCatalog() {
        catalog.close();
    }

    void pass(Duration time) {
        now = now.plus(time);
    }
}
