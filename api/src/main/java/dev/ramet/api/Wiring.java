package dev.ramet.api;

import dev.ramet.activities.artifact.Artifacts;
import dev.ramet.activities.catalog.Catalog;
import dev.ramet.activities.catalog.Changes;
import dev.ramet.activities.catalog.Tenants;
import dev.ramet.activities.guest.Guests;
import dev.ramet.activities.guest.OutputBudget;
import dev.ramet.activities.hosts.Hosts;
import dev.ramet.activities.worker.TemporalWorker;
import dev.ramet.activities.worker.WorkerPart;
import dev.ramet.api.bucket.BucketSettings;
import dev.ramet.api.health.UpkeepJob;
import dev.ramet.api.sandboxes.AutoResume;
import java.io.IOException;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Builds the parts that Spring cannot find or configure by itself. */
@Configuration(proxyBeanMethods = false)
class Wiring {
    @Bean
    Changes changes(Catalog catalog) {
        return new Changes(catalog.database().peers());
    }

    @Bean
    Catalog catalog(Settings settings, CatalogSettings location) throws IOException {
        String bootstrapKey = settings.readBootstrapKey();
        Catalog catalog = new Catalog(location.address(), InstantSource.system());
        catalog.tenants().registerApiKey(Tenants.DEFAULT, "bootstrap", bootstrapKey);
        return catalog;
    }

    @Bean
    TemporalWorker temporalWorker(TemporalSettings settings, List<WorkerPart> parts) {
        return new TemporalWorker(settings.connection(), settings.namespace(), parts);
    }

    @Bean
    UpkeepJob temporalStart(TemporalWorker temporal) {
        return UpkeepJob.onEveryReplica("Starting the Temporal worker", Duration.ofMillis(500), temporal::start);
    }

    @Bean
    Artifacts artifacts(Settings settings, BucketSettings bucket, Catalog catalog) {
        return new Artifacts(
                catalog.database(), settings.artifactFolder(), bucket.connect().orElse(null), InstantSource.system());
    }

    @Bean
    OutputBudget outputBudget(Settings settings) {
        return new OutputBudget(settings.execOutputBudget().toBytes());
    }

    /** A resume needs the worker, whose activities need the guests: so it is looked up when it is first needed. */
    @Bean
    Guests guests(Settings settings, Catalog catalog, Hosts hosts, ObjectProvider<AutoResume> autoResume) {
        return new Guests(
                catalog.sandboxes(), hosts, paused -> autoResume.getObject().resume(paused), settings.hostdPatience());
    }
}
