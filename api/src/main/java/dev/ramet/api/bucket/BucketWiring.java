package dev.ramet.api.bucket;

import com.google.common.collect.Comparators;
import dev.ramet.activities.bucket.BucketAddress;
import dev.ramet.activities.bucket.BucketCollection;
import dev.ramet.activities.bucket.BucketHosts;
import dev.ramet.activities.catalog.Catalog;
import dev.ramet.activities.hosts.Hosts;
import dev.ramet.activities.worker.TemporalWorker;
import dev.ramet.activities.worker.WorkerPart;
import dev.ramet.api.health.UpkeepJob;
import dev.ramet.api.rest.RestResources;
import dev.ramet.workflows.bucket.CollectBucketWorkflow;
import java.time.Duration;
import java.time.InstantSource;
import java.util.Optional;
import java.util.Set;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Joins the collection of the bucket to the worker, the routes and the upkeep. */
@Configuration(proxyBeanMethods = false)
@EnableConfigurationProperties(BucketSettings.class)
class BucketWiring {
    /** Also how soon a collection that has failed is tried again. */
    private static final Duration LONGEST_LOOK_INTERVAL = Duration.ofMinutes(5);

    @Bean
    BucketHosts bucketHosts(Hosts hosts) {
        return new BucketHosts(hosts);
    }

    @Bean
    BucketCollection bucketCollection(Catalog catalog, BucketHosts hosts) {
        return new BucketCollection(catalog, hosts, InstantSource.system());
    }

    @Bean
    WorkerPart bucketWorkerPart(BucketCollection collection) {
        return worker -> {
            worker.registerWorkflowImplementationTypes(CollectBucketWorkflow.class);
            worker.registerActivitiesImplementations(collection);
        };
    }

    @Bean
    RestResources bucketResources() {
        return new RestResources(Set.of(BucketResource.class));
    }

    /** The replicas share one workflow id, so they start one collection between them. */
    @Bean
    UpkeepJob bucketCollecting(BucketSettings settings, BucketCollection collection, TemporalWorker temporal) {
        Duration interval = settings.bucketCollectionInterval();
        Optional<String> bucket = settings.address().map(BucketAddress::url);
        return new UpkeepJob(
                "Collecting the bucket",
                Comparators.min(interval, LONGEST_LOOK_INTERVAL),
                () -> bucket.filter(url -> collection.isDue(url, interval))
                        .ifPresent(url -> BucketResource.outcomeOf(temporal, "periodic", url)));
    }
}
