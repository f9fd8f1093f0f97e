package dev.ramet.api;

import dev.ramet.activities.catalog.Catalog;
import dev.ramet.activities.hosts.Hosts;
import dev.ramet.activities.lifecycle.Cleaner;
import dev.ramet.activities.lifecycle.NetworkEnforcer;
import dev.ramet.activities.reconcile.IdlePauses;
import dev.ramet.activities.reconcile.Orphans;
import dev.ramet.activities.reconcile.Reconciler;
import dev.ramet.activities.reconcile.StoredSweep;
import dev.ramet.activities.worker.TemporalWorker;
import dev.ramet.api.health.UpkeepJob;
import java.time.Duration;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Builds the background jobs that keep the timers, and mend what crashes leave. */
@Configuration(proxyBeanMethods = false)
class ReconcilerWiring {
    @Bean
    IdlePauses idlePauses(Catalog catalog, TemporalWorker temporal) {
        return new IdlePauses(catalog.sandboxes(), temporal);
    }

    @Bean
    Reconciler reconciler(
            Catalog catalog, Hosts hosts, Cleaner cleaner, IdlePauses idlePauses, NetworkEnforcer networks) {
        return new Reconciler(catalog, hosts, cleaner, idlePauses, networks);
    }

    @Bean
    Orphans orphans(Catalog catalog, TemporalWorker temporal, Cleaner cleaner) {
        return new Orphans(catalog.operations(), temporal, cleaner);
    }

    @Bean
    UpkeepJob hostComparison(Reconciler reconciler) {
        return new UpkeepJob("Reconciling with the host", Duration.ofSeconds(1), reconciler::compare);
    }

    @Bean
    UpkeepJob copyRemoval(Reconciler reconciler) {
        return new UpkeepJob("Removing deleted snapshots", Duration.ofSeconds(1), reconciler::removeDroppedCopies);
    }

    @Bean
    UpkeepJob storedSweep(Catalog catalog, Hosts hosts, Cleaner cleaner) {
        return new UpkeepJob(
                "Sweeping captures and snapshots",
                Duration.ofSeconds(10),
                new StoredSweep(catalog, hosts, cleaner)::sweep);
    }

    @Bean
    UpkeepJob orphanReaping(Orphans orphans) {
        return new UpkeepJob("Ending orphaned operations", Duration.ofSeconds(1), orphans::reapSome);
    }

    @Bean
    UpkeepJob idlePausing(IdlePauses idlePauses) {
        return new UpkeepJob("Pausing idle sandboxes", Duration.ofMillis(250), idlePauses::startDue);
    }

    @Bean
    UpkeepJob lifetimeExpiry(Catalog catalog) {
        return new UpkeepJob(
                "Destroying expired sandboxes", Duration.ofSeconds(1), catalog.sandboxes()::destroyExpired);
    }

    @Bean
    UpkeepJob operationPruning(Catalog catalog) {
        return new UpkeepJob("Pruning old operations", Duration.ofHours(1), catalog.operations()::prune);
    }
}
