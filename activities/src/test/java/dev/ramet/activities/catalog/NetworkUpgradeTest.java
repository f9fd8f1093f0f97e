package dev.ramet.activities.catalog;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ramet.activities.admission.Admission;
import dev.ramet.activities.admission.SnapshotProposals;
import dev.ramet.activities.artifact.Artifacts;
import dev.ramet.activities.artifact.InputFiles;
import dev.ramet.activities.evaluation.EvaluationAdmission;
import dev.ramet.activities.evaluation.records.Ledger;
import dev.ramet.activities.hosts.OneHost;
import dev.ramet.activities.json.StrictJson;
import dev.ramet.activities.run.RunAdmission;
import dev.ramet.activities.run.RunSteps;
import dev.ramet.activities.run.Runs;
import dev.ramet.workflows.evaluation.BestOfN;
import dev.ramet.workflows.run.CheckpointedRun;
import dev.ramet.workflows.sandbox.CreateSandbox;
import dev.ramet.workflows.snapshot.RestoreSnapshot;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A catalog that the last release before networks wrote, opened by this one. */
class NetworkUpgradeTest {
    private static final String TENANT = "default";
    private static final String SNAPSHOT = "snmzh2yhg57itkoamksgrw";

    private Catalog catalog;
    private Artifacts artifacts;

    @BeforeEach
    void upgrade(@TempDir Path folder) throws Exception {
        catalog = ReleasedCatalogs.upgrade("v5", folder);
        artifacts = new Artifacts(catalog.database(), folder.resolve("artifacts"), InstantSource.system());
    }

    @AfterEach
    void close() {
        catalog.close();
    }

    @Test
    void itsSandboxesAndSnapshotsDenyAll() {
        List<Sandbox> sandboxes = catalog.sandboxes().list(new SandboxQuery(TENANT, List.of(), null, null, null, 10));
        Network closed = new Network(Egress.allowing(List.of()), Map.of(), false);

        assertThat(sandboxes).extracting(Sandbox::state).containsExactly(Sandbox.State.RUNNING, Sandbox.State.PAUSED);
        assertThat(sandboxes).allSatisfy(sandbox -> {
            assertThat(sandbox.spec().network()).isEqualTo(closed);
            assertThat(sandbox.networkRevision()).isZero();
        });
        assertThat(catalog.snapshots().resolve(TENANT, SNAPSHOT).spec().network())
                .isEqualTo(closed);
    }

    @Test
    void itsOperationsKeysStillReplay() {
        Admission admission = new Admission(catalog, new OneHost(null));
        var create =
                read(CreateSandbox.Request.class, "{\"name\": \"work\", \"env\": {\"A\": \"1\"}, \"idle_timeout\": 0}");
        var restore = read(
                RestoreSnapshot.Request.class, "{\"snapshot_id\": \"%s\", \"name\": \"resting\"}".formatted(SNAPSHOT));
        var relayed = read(CreateSandbox.Request.class, "{\"api_access\": true}");

        assertThat(List.of(
                        admission.propose(create, "create"),
                        new SnapshotProposals(catalog, new OneHost(null)).propose(restore, "restore"),
                        admission.proposeUpdate(TENANT, "update", "work", Map.of("team", "x"), null, create)))
                .allSatisfy(proposal -> assertThat(admission.check(proposal)).isPresent());
        assertThatThrownBy(() -> admission.check(
                        admission.proposeUpdate(TENANT, "update", "work", Map.of("team", "x"), null, relayed)))
                .hasMessageContaining("different request");
    }

    @Test
    void itsEvaluationAndItsRunStillReplay() {
        InputFiles files = new InputFiles(artifacts);
        Ledger ledger = new Ledger(
                catalog.database(), new Changes(catalog.database().peers()), artifacts, InstantSource.system());
        var evaluation = read(BestOfN.Request.class, """
                {"idempotency_key": "evaluation", "source": "work", "candidates": [{"name": "a"}], "judge": "true"}""");
        var run = read(CheckpointedRun.Request.class, """
                {"idempotency_key": "run", "run_id": "job", "source": "work", "env": {"B": "2"}}""");

        assertThat(ledger.evaluations().unfinished())
                .containsExactly(new EvaluationAdmission(catalog, ledger, null, files).admit(evaluation, null));
        assertThat(new RunAdmission(catalog, new Runs(catalog), new RunSteps(catalog, artifacts), null, null, files)
                        .admit(run, null)
                        .reattached())
                .isFalse();
    }

    private static <T> T read(Class<T> type, String json) {
        return StrictJson.readObject(json.getBytes(UTF_8), type);
    }
}
