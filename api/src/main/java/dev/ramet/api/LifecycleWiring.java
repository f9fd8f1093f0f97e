package dev.ramet.api;

import dev.ramet.activities.admission.Admission;
import dev.ramet.activities.admission.SnapshotProposals;
import dev.ramet.activities.catalog.Catalog;
import dev.ramet.activities.hosts.Hosts;
import dev.ramet.activities.lifecycle.Cleaner;
import dev.ramet.activities.lifecycle.Commits;
import dev.ramet.activities.lifecycle.SandboxLifecycle;
import dev.ramet.activities.lifecycle.SnapshotLifecycle;
import dev.ramet.activities.network.HostSettings;
import dev.ramet.activities.owned.CatalogOwnedSandboxes;
import dev.ramet.activities.owned.OwnedSandboxes;
import dev.ramet.activities.owned.OwnerOperations;
import dev.ramet.activities.timing.Timings;
import dev.ramet.activities.timing.WorkflowTimings;
import dev.ramet.activities.worker.WorkerPart;
import dev.ramet.api.health.Metrics;
import dev.ramet.api.health.TraceExport;
import dev.ramet.workflows.RametWorkflows;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Builds the steps of operations, for their workflows and for owners. */
@Configuration(proxyBeanMethods = false)
class LifecycleWiring {
    @Bean
    Admission admission(Catalog catalog, Hosts hosts) {
        return new Admission(catalog, hosts);
    }

    @Bean
    SnapshotProposals snapshotProposals(Catalog catalog, Hosts hosts) {
        return new SnapshotProposals(catalog, hosts);
    }

    @Bean
    Commits commits(Catalog catalog) {
        return new Commits(catalog.database().peers());
    }

    @Bean
    Cleaner cleaner(Catalog catalog, Hosts hosts, Commits commits) {
        return new Cleaner(catalog, hosts, commits);
    }

    @Bean
    SandboxLifecycle sandboxLifecycle(
            Catalog catalog,
            Hosts hosts,
            HostSettings networks,
            Admission admission,
            Cleaner cleaner,
            Commits commits) {
        return new SandboxLifecycle(catalog, hosts, networks, admission, cleaner, commits);
    }

    @Bean
    SnapshotLifecycle snapshotLifecycle(
            Catalog catalog,
            Hosts hosts,
            HostSettings networks,
            Admission admission,
            SnapshotProposals proposals,
            Cleaner cleaner) {
        return new SnapshotLifecycle(catalog, hosts, networks, admission, proposals, cleaner);
    }

    @Bean
    WorkerPart sandboxWorkerPart(SandboxLifecycle sandboxSteps, SnapshotLifecycle snapshotSteps) {
        return worker -> {
            RametWorkflows.register(worker);
            worker.registerActivitiesImplementations(sandboxSteps, snapshotSteps);
        };
    }

    @Bean
    Timings timings(Metrics metrics, TraceExport traces) {
        return new Timings(metrics.registry(), traces.tracer());
    }

    @Bean
    WorkerPart workflowTimings(Timings timings) {
        return new WorkflowTimings(timings);
    }

    @Bean
    OwnedSandboxes ownedSandboxes(
            Catalog catalog,
            Hosts hosts,
            SandboxLifecycle sandboxSteps,
            SnapshotLifecycle snapshotSteps,
            Cleaner cleaner) {
        return new CatalogOwnedSandboxes(
                catalog, hosts, new OwnerOperations(catalog, sandboxSteps, snapshotSteps, cleaner), cleaner);
    }
}
