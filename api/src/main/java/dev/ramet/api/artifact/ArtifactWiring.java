package dev.ramet.api.artifact;

import dev.ramet.activities.artifact.Artifacts;
import dev.ramet.activities.artifact.InputFiles;
import dev.ramet.api.health.UpkeepJob;
import dev.ramet.api.rest.RestResources;
import java.time.Duration;
import java.util.Set;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

@Configuration(proxyBeanMethods = false)
class ArtifactWiring {
    @Bean
    InputFiles inputFiles(Artifacts artifacts) {
        return new InputFiles(artifacts);
    }

    @Bean
    RestResources artifactResources() {
        return new RestResources(Set.of(ArtifactsResource.class));
    }

    @Bean
    UpkeepJob artifactPruning(Artifacts artifacts) {
        return new UpkeepJob("Pruning artifacts", Duration.ofHours(1), artifacts::prune);
    }
}
