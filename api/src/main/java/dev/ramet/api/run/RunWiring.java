package dev.ramet.api.run;

import dev.ramet.activities.run.Checkpoints;
import dev.ramet.activities.run.Recoveries;
import dev.ramet.activities.run.RunAdmission;
import dev.ramet.activities.run.RunChanges;
import dev.ramet.activities.run.RunCloser;
import dev.ramet.activities.run.RunJournal;
import dev.ramet.activities.run.RunSandboxes;
import dev.ramet.activities.run.RunStarter;
import dev.ramet.activities.run.RunSteps;
import dev.ramet.activities.run.RunWorker;
import dev.ramet.activities.run.RunWorkflows;
import dev.ramet.activities.run.Runs;
import dev.ramet.activities.run.StepExecution;
import dev.ramet.activities.run.StepRunner;
import dev.ramet.activities.worker.WorkerPart;
import dev.ramet.api.health.UpkeepJob;
import dev.ramet.api.rest.RestResources;
import dev.ramet.workflows.run.RunWorkflowTypes;
import java.time.Duration;
import java.util.Set;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;

@Configuration(proxyBeanMethods = false)
@Import({
    RunSteps.class,
    Checkpoints.class,
    Recoveries.class,
    RunChanges.class,
    RunJournal.class,
    RunAdmission.class,
    RunStarter.class,
    RunSandboxes.class,
    StepExecution.class,
    StepRunner.class,
    RunCloser.class,
    RunWorker.class,
    RunWorkflows.class,
    Runs.class
})
class RunWiring {
    @Bean
    WorkerPart runWorkerPart(RunWorker activities) {
        return worker -> {
            RunWorkflowTypes.register(worker);
            worker.registerActivitiesImplementations(activities);
        };
    }

    @Bean
    RestResources runResources() {
        return new RestResources(Set.of(RunsResource.class, RunStepsResource.class, RecoveriesResource.class));
    }

    @Bean
    UpkeepJob runWaking(RunWorkflows workflows) {
        return new UpkeepJob("Waking runs", Duration.ofMillis(500), workflows::wakeStranded);
    }

    @Bean
    UpkeepJob orphanedRuns(RunWorkflows workflows) {
        return new UpkeepJob("Ending runs that have no workflow", Duration.ofSeconds(3), workflows::endOrphans);
    }

    @Bean
    UpkeepJob checkpointRetention(Checkpoints checkpoints) {
        return new UpkeepJob("Deleting old checkpoints", Duration.ofSeconds(1), checkpoints::deleteDiscarded);
    }

    @Bean
    UpkeepJob runPruning(Runs runs) {
        return new UpkeepJob("Pruning deleted runs", Duration.ofHours(1), runs::pruneTombstones);
    }
}
