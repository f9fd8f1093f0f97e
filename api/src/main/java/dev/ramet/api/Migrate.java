package dev.ramet.api;

import dev.ramet.activities.database.DatabaseAddress;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.ConfigurableApplicationContext;

/** {@code ramet-server api migrate}: brings the catalog's schema up to date, and reaches nothing else. */
@EnableConfigurationProperties(CatalogSettings.class)
final class Migrate {
    private static final Logger LOG = LoggerFactory.getLogger(Migrate.class);

    private Migrate() {}

    static void run(String... arguments) {
        SpringApplication application = new SpringApplication(Migrate.class);
        application.setWebApplicationType(WebApplicationType.NONE);
        try (ConfigurableApplicationContext context = application.run(arguments)) {
            DatabaseAddress address = context.getBean(CatalogSettings.class).address();
            address.migrate();
            LOG.info("The catalog at {} is up to date", address);
        }
    }
}
