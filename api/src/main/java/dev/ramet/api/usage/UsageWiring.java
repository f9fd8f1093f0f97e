package dev.ramet.api.usage;

import dev.ramet.activities.catalog.Catalog;
import dev.ramet.activities.hosts.Hosts;
import dev.ramet.activities.usage.ClusterStorage;
import dev.ramet.activities.usage.StorageSampler;
import dev.ramet.activities.usage.UsageReports;
import dev.ramet.activities.usage.UsageRetention;
import dev.ramet.api.bucket.BucketSettings;
import dev.ramet.api.health.UpkeepJob;
import dev.ramet.api.rest.RestResources;
import java.time.Duration;
import java.time.InstantSource;
import java.util.Set;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Joins metering to the routes and the upkeep. */
@Configuration(proxyBeanMethods = false)
class UsageWiring {
    @Bean
    UsagePages usagePages(Catalog catalog) {
        InstantSource clock = InstantSource.system();
        return new UsagePages(new UsageReports(catalog, clock), catalog.sandboxes(), clock);
    }

    @Bean
    RestResources usageResources() {
        return new RestResources(Set.of(UsageResource.class, TenantUsageResource.class));
    }

    @Bean
    UpkeepJob storageSampling(Catalog catalog, Hosts hosts, BucketSettings bucket) {
        ClusterStorage storage =
                new ClusterStorage(catalog.database(), bucket.address().isPresent());
        StorageSampler sampler = new StorageSampler(catalog, () -> storage.measure(hosts));
        return new UpkeepJob("Measuring storage", Duration.ofSeconds(2), sampler::sample);
    }

    @Bean
    UpkeepJob sightingStorage(Catalog catalog) {
        return UpkeepJob.onEveryReplica(
                "Storing host sightings", Duration.ofSeconds(5), catalog.meter()::storeSightings);
    }

    @Bean
    UpkeepJob usagePruning(Catalog catalog) {
        UsageRetention retention = new UsageRetention(catalog, InstantSource.system());
        return new UpkeepJob("Pruning old usage", Duration.ofHours(1), retention::prune);
    }
}
