package dev.ramet.api.connect;

import dev.ramet.api.rest.RestResources;
import java.util.Set;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

@Configuration(proxyBeanMethods = false)
class ConnectWiring {
    @Bean
    RestResources connectResources() {
        return new RestResources(Set.of(ConnectResource.class));
    }
}
