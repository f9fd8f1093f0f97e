package dev.ramet.api.quota;

import dev.ramet.api.rest.RestResources;
import java.util.Set;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

@Configuration(proxyBeanMethods = false)
class QuotaWiring {
    @Bean
    RestResources quotaResources() {
        return new RestResources(Set.of(QuotaResource.class, TenantQuotaResource.class));
    }
}
