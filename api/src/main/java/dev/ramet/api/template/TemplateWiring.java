package dev.ramet.api.template;

import dev.ramet.activities.artifact.Artifacts;
import dev.ramet.activities.catalog.Catalog;
import dev.ramet.activities.catalog.Changes;
import dev.ramet.activities.guest.Guests;
import dev.ramet.activities.hosts.Hosts;
import dev.ramet.activities.network.Vault;
import dev.ramet.activities.owned.OwnedSandboxes;
import dev.ramet.activities.template.BuildEndings;
import dev.ramet.activities.template.BuildLogs;
import dev.ramet.activities.template.BuildTools;
import dev.ramet.activities.template.Builds;
import dev.ramet.activities.template.TemplateAdmission;
import dev.ramet.activities.template.TemplateSteps;
import dev.ramet.activities.template.image.RegistryHttp;
import dev.ramet.activities.worker.TemporalWorker;
import dev.ramet.activities.worker.WorkerPart;
import dev.ramet.api.health.UpkeepJob;
import dev.ramet.api.rest.RestResources;
import dev.ramet.workflows.template.BuildTemplateWorkflow;
import java.time.Duration;
import java.time.InstantSource;
import java.util.Set;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Builds the parts that build templates, and joins them to the worker, the routes and the upkeep. */
@Configuration(proxyBeanMethods = false)
class TemplateWiring {
    @Bean
    Builds builds(Catalog catalog, Changes changes) {
        return new Builds(catalog, changes, InstantSource.system());
    }

    @Bean
    BuildLogs buildLogs(Catalog catalog, Builds builds, Changes changes) {
        return new BuildLogs(catalog.database(), builds, changes, InstantSource.system());
    }

    @Bean
    TemplateAdmission templateAdmission(Catalog catalog, Hosts hosts, Builds builds, Artifacts artifacts) {
        return new TemplateAdmission(catalog, hosts, builds, artifacts);
    }

    @Bean
    BuildEndings buildEndings(Builds builds, OwnedSandboxes owned, Artifacts artifacts) {
        return new BuildEndings(builds, owned, artifacts, InstantSource.system());
    }

    @Bean
    RegistryHttp registryHttp(@Value("${ramet.registries:}") String origins) {
        return new RegistryHttp(origins);
    }

    @Bean
    BuildTools buildTools(
            Catalog catalog,
            Hosts hosts,
            OwnedSandboxes owned,
            Guests guests,
            Artifacts artifacts,
            Vault vault,
            RegistryHttp registries) {
        return new BuildTools(catalog, hosts, owned, guests, artifacts, vault, registries);
    }

    @Bean
    TemplateSteps templateSteps(
            TemplateAdmission admission, Builds builds, BuildLogs logs, BuildEndings endings, BuildTools tools) {
        return new TemplateSteps(admission, builds, logs, endings, tools);
    }

    @Bean
    WorkerPart templateWorkerPart(TemplateSteps steps) {
        return worker -> {
            worker.registerWorkflowImplementationTypes(BuildTemplateWorkflow.class);
            worker.registerActivitiesImplementations(steps);
        };
    }

    @Bean
    RestResources templateResources() {
        return new RestResources(Set.of(TemplatesResource.class, BuildsResource.class, BuildCacheResource.class));
    }

    @Bean
    UpkeepJob buildCleanUp(BuildEndings endings) {
        return new UpkeepJob("Cleaning up after builds", Duration.ofSeconds(1), endings::finishEnded);
    }

    @Bean
    UpkeepJob abandonedBuilds(BuildEndings endings, TemporalWorker temporal) {
        return new UpkeepJob(
                "Ending abandoned builds",
                Duration.ofSeconds(3),
                () -> endings.endAbandoned(workflow -> workflow.isRunning(temporal)));
    }

    @Bean
    UpkeepJob buildPruning(Catalog catalog, Builds builds) {
        return new UpkeepJob("Pruning builds and their cache", Duration.ofHours(1), () -> {
            builds.prune();
            catalog.stepCache().prune();
        });
    }
}
