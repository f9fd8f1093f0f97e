package dev.ramet.api;

import dev.ramet.activities.admission.Admission;
import dev.ramet.activities.artifact.Artifacts;
import dev.ramet.activities.catalog.Catalog;
import dev.ramet.activities.catalog.Tenants;
import dev.ramet.activities.guest.Guests;
import dev.ramet.activities.guest.OutputBudget;
import dev.ramet.activities.hosts.HostClient;
import dev.ramet.activities.hosts.Hosts;
import dev.ramet.activities.lifecycle.Commits;
import dev.ramet.activities.lifecycle.SandboxLifecycle;
import dev.ramet.activities.worker.TemporalWorker;
import dev.ramet.activities.worker.WorkerPart;
import dev.ramet.workflows.RametWorkflows;
import java.io.IOException;
import java.time.InstantSource;
import java.util.List;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Builds the parts that Spring cannot find or configure by itself. */
@Configuration(proxyBeanMethods = false)
class Wiring {
    @Bean
    Catalog catalog(Settings settings) throws IOException {
        String bootstrapKey = settings.readBootstrapKey();
        Catalog catalog = new Catalog(settings.catalogUrl(), InstantSource.system());
        catalog.tenants().registerApiKey(Tenants.DEFAULT, "bootstrap", bootstrapKey);
        return catalog;
    }

    @Bean
    HostClient hostClient(Settings settings) throws IOException {
        return new HostClient(settings.hostdAddress(), settings.readHostdToken());
    }

    @Bean
    Hosts hosts(HostClient only) {
        return new Hosts(only);
    }

    @Bean
    Admission admission(Catalog catalog, Hosts hosts) {
        return new Admission(catalog, hosts);
    }

    @Bean
    Commits commits() {
        return new Commits();
    }

    @Bean
    SandboxLifecycle sandboxLifecycle(Catalog catalog, Hosts hosts, Admission admission, Commits commits) {
        return new SandboxLifecycle(catalog, hosts, admission, commits);
    }

    @Bean
    WorkerPart sandboxWorkerPart(SandboxLifecycle steps) {
        return worker -> {
            RametWorkflows.register(worker);
            worker.registerActivitiesImplementations(steps);
        };
    }

    @Bean
    TemporalWorker temporalWorker(Settings settings, List<WorkerPart> parts) {
        return new TemporalWorker(settings.temporalAddress(), parts);
    }

    @Bean
    Artifacts artifacts(Settings settings, Catalog catalog) {
        return new Artifacts(catalog.database(), settings.artifactFolder(), InstantSource.system());
    }

    @Bean
    OutputBudget outputBudget(Settings settings) {
        return new OutputBudget(settings.execOutputBudget().toBytes());
    }

    @Bean
    Guests guests(Settings settings, Catalog catalog, Hosts hosts) {
        return new Guests(catalog.sandboxes(), hosts, settings.hostdPatience());
    }
}
