package dev.ramet.api.console;

import dev.ramet.api.preview.proxy.PreviewProxy;
import dev.ramet.api.rest.RestResources;
import jakarta.servlet.Filter;
import java.util.Set;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;

@Configuration(proxyBeanMethods = false)
class ConsoleWiring {
    @Bean
    ConsoleSettings consoleSettings(Environment options) {
        return ConsoleSettings.read(options);
    }

    @Bean
    Filter consoleFiles(ConsoleSettings settings, PreviewProxy.Options previews) {
        return new ConsoleFiles(settings.folder(), ContentPolicy.of(settings, previews.urls()));
    }

    @Bean
    RestResources consoleResources() {
        return new RestResources(Set.of(
                SignInResource.class,
                TenantResource.class,
                MemoryMapResource.class,
                SavingsResource.class,
                TemporalResource.class));
    }
}
