package dev.ramet.api;

import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.boot.context.properties.EnableConfigurationProperties;

/** The api process: the REST server, which also hosts the Temporal worker and the reconciler. */
@SpringBootApplication(proxyBeanMethods = false)
@EnableConfigurationProperties({Settings.class, CatalogSettings.class, TemporalSettings.class})
public final class ApiServer {
    private ApiServer() {}

    public static void main(String[] arguments) {
        if (arguments.length > 0 && arguments[0].equals("migrate")) {
            Migrate.run(arguments);
        } else {
            SpringApplication.run(ApiServer.class, arguments);
        }
    }
}
