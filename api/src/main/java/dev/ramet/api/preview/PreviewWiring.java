package dev.ramet.api.preview;

import dev.ramet.activities.catalog.Catalog;
import dev.ramet.activities.guest.Guests;
import dev.ramet.activities.identity.Sealer;
import dev.ramet.activities.preview.Previews;
import dev.ramet.api.access.Access;
import dev.ramet.api.health.UpkeepJob;
import dev.ramet.api.preview.proxy.PreviewDirectory;
import dev.ramet.api.preview.proxy.PreviewProxy;
import dev.ramet.api.preview.proxy.ProxyLimits;
import dev.ramet.api.preview.proxy.UrlPattern;
import dev.ramet.api.rest.RestResources;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import java.util.Set;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

@Configuration(proxyBeanMethods = false)
class PreviewWiring {
    @Bean
    Previews previews(Catalog catalog, Sealer sealer) {
        return new Previews(catalog, sealer, InstantSource.system());
    }

    @Bean
    PreviewDirectory exposedPorts(Previews previews) {
        return previews::find;
    }

    /** Previews listen on the same address as the API. */
    @Bean
    PreviewProxy.Options previewOptions(
            @Value("${server.address:0.0.0.0}") String address,
            @Value("${ramet.preview-port:0}") int port,
            @Value("${ramet.preview-url:}") String url) {
        return new PreviewProxy.Options(
                new InetSocketAddress(address, port),
                url.isEmpty() ? null : UrlPattern.parse(url),
                ProxyLimits.STANDARD);
    }

    @Bean
    PreviewProxy previewProxy(
            PreviewProxy.Options options,
            List<PreviewDirectory> directories,
            Access access,
            Catalog catalog,
            Guests guests)
            throws IOException {
        return new PreviewProxy(options, PreviewDirectory.ofAll(directories), access, catalog.sandboxes(), guests);
    }

    @Bean
    RestResources previewResources() {
        return new RestResources(Set.of(PreviewsResource.class));
    }

    /** For what does not pass through this process's routes, such as a destroy by a workflow. */
    @Bean
    UpkeepJob previewRevocation(PreviewProxy proxy) {
        return UpkeepJob.onEveryReplica(
                "Ending the connections of revoked previews", Duration.ofSeconds(1), proxy::endRevoked);
    }

    @Bean
    UpkeepJob previewPruning(Previews previews) {
        return new UpkeepJob("Pruning previews", Duration.ofHours(1), previews::prune);
    }
}
