package dev.ramet.api.kubernetes;

import dev.ramet.activities.kubernetes.KubernetesDiscovery;
import java.io.IOException;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Without a selector, no class of the Kubernetes client is loaded. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnProperty("ramet.kubernetes-selector")
@EnableConfigurationProperties(KubernetesSettings.class)
class KubernetesWiring {
    @Bean
    KubernetesDiscovery kubernetesDiscovery(KubernetesSettings settings) throws IOException, InterruptedException {
        return KubernetesDiscovery.start(
                settings.account(System.getenv()),
                settings.kubernetesNamespace(),
                settings.kubernetesSelector(),
                settings.kubernetesHostdPort());
    }
}
