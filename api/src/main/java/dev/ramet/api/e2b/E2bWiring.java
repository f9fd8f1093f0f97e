package dev.ramet.api.e2b;

import dev.ramet.activities.catalog.Catalog;
import dev.ramet.api.health.UpkeepJob;
import dev.ramet.api.rest.RestResources;
import java.time.Duration;
import java.time.InstantSource;
import java.util.Set;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

@Configuration(proxyBeanMethods = false)
class E2bWiring {
    @Bean
    RestResources e2bResources() {
        return new RestResources(Set.of(E2bResource.class, SignedUrlsResource.class));
    }

    @Bean
    TermsTable e2bTerms(Catalog catalog) {
        return new TermsTable(catalog.database(), InstantSource.system());
    }

    @Bean
    WatchOffsets e2bWatchOffsets(Catalog catalog) {
        return new WatchOffsets(catalog.database(), InstantSource.system());
    }

    @Bean
    UpkeepJob e2bTimeouts(Timeouts timeouts) {
        return new UpkeepJob("Ending E2B sandboxes at their timeout", Duration.ofSeconds(1), timeouts::enforce);
    }

    @Bean
    UpkeepJob e2bPruning(TermsTable terms, WatchOffsets offsets) {
        return new UpkeepJob("Pruning E2B's rows", Duration.ofHours(1), () -> {
            terms.prune();
            offsets.prune();
        });
    }
}
