package dev.ramet.activities.evaluation.trial;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ramet.activities.artifact.Artifacts;
import dev.ramet.activities.artifact.Blob;
import dev.ramet.activities.catalog.Catalog;
import dev.ramet.activities.catalog.Changes;
import dev.ramet.activities.catalog.Tenants;
import dev.ramet.activities.evaluation.records.Candidate;
import dev.ramet.activities.evaluation.records.Definition;
import dev.ramet.activities.evaluation.records.Evaluation;
import dev.ramet.activities.evaluation.records.Ledger;
import dev.ramet.activities.evaluation.records.Submission;
import dev.ramet.activities.evaluation.records.Verdict;
import dev.ramet.activities.identity.Ids;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.InstantSource;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TrialTest {
    private LocalWorkspace workspace;
    private Catalog catalog;
    private Artifacts artifacts;
    private Candidate.Outputs outputs;
    private Map<String, Blob> files = Map.of();

    @BeforeEach
    void open(@TempDir Path folder) throws IOException {
        workspace = new LocalWorkspace(folder);
        catalog = new Catalog("jdbc:sqlite:" + folder.resolve("catalog.db"), InstantSource.system());
        artifacts = new Artifacts(catalog.database(), folder.resolve("artifacts"), InstantSource.system());
    }

    @AfterEach
    void close() {
        catalog.close();
    }

    @Test
    void theDiffHasTheFilesAndTheCommandButNotTheJudgesLitter() {
        workspace.sh("git init -q .");
        files = Map.of("given.txt", new Blob(2, "aGk=", null));

        Verdict verdict =
                run("echo made > made.txt; echo said", "echo litter > report.txt", "printf 'x\\n 2.5e1 \\n\\n'");

        assertThat(verdict).isEqualTo(Verdict.passed(25.0));
        assertThat(text(outputs.command().stdout())).isEqualTo("said\n");
        assertThat(text(outputs.diff())).contains("given.txt", "made.txt").doesNotContain("report.txt");
        assertThat(text(outputs.files().get("report.txt"))).isEqualTo("litter\n");
    }

    @Test
    void aStageRunsOnlyIfThoseBeforeItPassed() {
        assertThat(run("exit 3", "true", "echo 1"))
                .isEqualTo(new Verdict(Candidate.Status.FAILED, "command exited with 3", null));
        assertThat(run("true", "exit 4", "echo 1").reason()).isEqualTo("judge exited with 4");
        assertThat(run("true", null, null)).isEqualTo(Verdict.passed(null));

        assertThat(workspace.ran)
                .filteredOn(key -> !key.equals("baseline"))
                .containsExactly("command", "command", "judge", "command");
    }

    @Test
    void aScoreThatIsNoFiniteNumberIsAnError() {
        for (String printed : List.of("", "NaN", "Infinity", "1e999", "1d", "0x1p3", "3 tests", "1\\nabc")) {
            Verdict verdict = run(null, null, "printf '" + printed + "'");
            assertThat(verdict.status()).as(printed).isEqualTo(Candidate.Status.ERROR);
            assertThat(verdict.reason()).contains("finite number");
        }
        assertThat(run(null, null, "echo 1; echo broken >&2; exit 2"))
                .isEqualTo(Verdict.error("score exited with 2: broken"));
    }

    @Test
    void theStagesShareOneTimeLimit() {
        workspace.duration = Duration.ofSeconds(4);
        assertThat(run("true", "true", "echo 1").status()).isEqualTo(Candidate.Status.PASSED);
        assertThat(Stream.of("command", "judge", "score")
                        .map(stage -> workspace.timeouts.get(stage).toSeconds()))
                .containsExactly(10L, 6L, 2L);

        workspace.duration = Duration.ofSeconds(10);
        assertThat(run("true", "true", null).reason()).isEqualTo("candidate_timeout ran out at judge");

        assertThat(run("echo partial; exit 124", "true", null).status()).isEqualTo(Candidate.Status.TIMED_OUT);
        assertThat(text(outputs.command().stdout())).isEqualTo("partial\n");
    }

    @Test
    void aFileThatCannotBeWrittenIsAnError() {
        files = Map.of(".", new Blob(2, "aGk=", null));

        assertThat(run("true", "true", null)).isEqualTo(Verdict.error("cannot write ."));
        assertThat(outputs.command()).isNull();
    }

    private Verdict run(String command, String judge, String score) {
        Definition definition = new Definition(
                argv(judge),
                argv(score),
                Definition.Strategy.HIGHEST,
                1,
                10_000L,
                null,
                List.of("report.txt"),
                Definition.Keep.WINNER,
                null);
        Ledger ledger = new Ledger(
                catalog.database(), new Changes(catalog.database().peers()), artifacts, InstantSource.system());
        catalog.tenants().registerApiKey(Tenants.DEFAULT, "test", "key");
        Evaluation evaluation = ledger.open(
                new Submission(Tenants.DEFAULT, Ids.newSecret(), "", definition, List.of()), "source", null);
        Trial trial = new Trial(workspace, artifacts, evaluation);
        Verdict verdict = trial.run(new Candidate.Inputs(files, Map.of(), argv(command)), _ -> {});
        outputs = trial.outputs();
        return verdict;
    }

    private static List<String> argv(String script) {
        return script == null ? null : List.of("sh", "-c", script);
    }

    private static String text(Blob blob) {
        return new String(Base64.getDecoder().decode(blob.base64()), UTF_8);
    }
}
