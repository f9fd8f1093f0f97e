package dev.ramet.api.evaluation;

import dev.ramet.activities.artifact.Artifacts;
import dev.ramet.activities.artifact.InputFiles;
import dev.ramet.activities.catalog.Catalog;
import dev.ramet.activities.catalog.Changes;
import dev.ramet.activities.evaluation.Contest;
import dev.ramet.activities.evaluation.Endings;
import dev.ramet.activities.evaluation.EvaluationAdmission;
import dev.ramet.activities.evaluation.EvaluationSteps;
import dev.ramet.activities.evaluation.Orphans;
import dev.ramet.activities.evaluation.Room;
import dev.ramet.activities.evaluation.Winners;
import dev.ramet.activities.evaluation.records.CandidateLedger;
import dev.ramet.activities.evaluation.records.Ledger;
import dev.ramet.activities.evaluation.trial.Workspaces;
import dev.ramet.activities.guest.Guests;
import dev.ramet.activities.guest.OutputBudget;
import dev.ramet.activities.hosts.Hosts;
import dev.ramet.activities.owned.OwnedSandboxes;
import dev.ramet.activities.worker.TemporalWorker;
import dev.ramet.activities.worker.WorkerPart;
import dev.ramet.api.health.UpkeepJob;
import dev.ramet.api.rest.RestResources;
import dev.ramet.workflows.evaluation.BestOfNWorkflow;
import java.time.Duration;
import java.time.InstantSource;
import java.util.Set;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Builds best-of-N's parts, and joins them to the worker, the routes and the upkeep. */
@Configuration(proxyBeanMethods = false)
class EvaluationWiring {
    @Bean
    Ledger evaluationLedger(Catalog catalog, Changes changes, Artifacts artifacts) {
        return new Ledger(catalog.database(), changes, artifacts, InstantSource.system());
    }

    @Bean
    CandidateLedger candidateLedger(Catalog catalog, Ledger ledger, Artifacts artifacts) {
        return new CandidateLedger(catalog.database(), ledger, artifacts);
    }

    @Bean
    EvaluationAdmission evaluationAdmission(
            Catalog catalog, Ledger ledger, OwnedSandboxes owned, InputFiles inputFiles) {
        return new EvaluationAdmission(catalog, ledger, owned, inputFiles);
    }

    @Bean
    Workspaces candidateWorkspaces(Guests guests, OutputBudget budget, InputFiles inputFiles) {
        return new Workspaces(guests, budget, inputFiles);
    }

    @Bean
    Room evaluationRoom(Catalog catalog, Ledger ledger, CandidateLedger standings, OwnedSandboxes owned, Hosts hosts) {
        return new Room(ledger, standings, owned, catalog, hosts);
    }

    @Bean
    UpkeepJob stalledEvaluations(Room room) {
        // Long enough for the host to collect what one sandbox has freed before the next goes.
        return new UpkeepJob("Making room for stalled evaluations", Duration.ofSeconds(10), room::relieveStalled);
    }

    @Bean
    Contest evaluationContest(
            Catalog catalog,
            Ledger ledger,
            CandidateLedger standings,
            OwnedSandboxes owned,
            Workspaces workspaces,
            Artifacts artifacts,
            Room room) {
        return new Contest(ledger, standings, owned, catalog.sandboxes(), workspaces, artifacts, room);
    }

    @Bean
    Winners evaluationWinners(Ledger ledger, CandidateLedger standings, OwnedSandboxes owned, Room room) {
        return new Winners(ledger, standings, owned, room);
    }

    @Bean
    Endings evaluationEndings(Ledger ledger, OwnedSandboxes owned) {
        return new Endings(ledger, owned);
    }

    @Bean
    EvaluationSteps evaluationSteps(
            EvaluationAdmission admission,
            Ledger ledger,
            OwnedSandboxes owned,
            Contest contest,
            Winners winners,
            Endings endings) {
        return new EvaluationSteps(admission, ledger, owned, contest, winners, endings, InstantSource.system());
    }

    @Bean
    WorkerPart evaluationWorkerPart(EvaluationSteps steps) {
        return worker -> {
            BestOfNWorkflow.register(worker);
            worker.registerActivitiesImplementations(steps);
        };
    }

    @Bean
    RestResources evaluationResources() {
        return new RestResources(Set.of(EvaluationsResource.class, EvaluationResultsResource.class));
    }

    @Bean
    Orphans evaluationOrphans(Ledger ledger, Endings endings, TemporalWorker temporal) {
        return new Orphans(
                ledger.evaluations(), endings, workflow -> workflow.isRunning(temporal), InstantSource.system());
    }

    @Bean
    UpkeepJob evaluationCleanUp(Orphans orphans) {
        return new UpkeepJob("Cleaning up after evaluations", Duration.ofSeconds(1), orphans::resumeEndings);
    }

    @Bean
    UpkeepJob abandonedEvaluations(Orphans orphans) {
        return new UpkeepJob("Ending abandoned evaluations", Duration.ofSeconds(3), orphans::endAbandoned);
    }
}
