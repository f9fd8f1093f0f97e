package dev.ramet.activities.evaluation.trial;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import dev.ramet.activities.evaluation.records.Baseline;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class GitDiffTest {
    private static final String REPOSITORY = """
            repository() { git init -q "$1"; (cd "$1"; echo one > a.txt; echo '*.log' > .gitignore; git add .; git commit -qm first); }
            """;
    private static final String FINGERPRINT = "find app/.git -type f | sort | while read -r f; do cksum \"$f\"; done";

    private final List<String> omitted = new ArrayList<>();
    private LocalWorkspace workspace;
    private GitDiff git;

    @BeforeEach
    void open(@TempDir Path folder) throws IOException {
        workspace = new LocalWorkspace(folder);
        git = new GitDiff(workspace, workspace.scratch.toString(), omitted::add);
    }

    @Test
    void thePatchTurnsTheCaptureIntoTheCandidatesFiles() throws IOException {
        workspace.sh(REPOSITORY + """
                repository app
                echo set-up >> app/a.txt; echo untracked > app/left.txt; echo gone > app/gone.txt
                cp -a app ../capture
                """);
        Baseline baseline = git.baseline(null);
        workspace.sh("""
                cd app
                echo candidate >> a.txt; rm gone.txt; printf '\\000\\377\\001' > 'new file.bin'; echo noise > run.log
                """);

        ByteString patch = git.since(baseline);

        assertThat(patch.toStringUtf8())
                .contains("+++ b/a.txt", "+candidate", "GIT binary patch", "deleted file")
                .doesNotContain("+set-up", "left.txt", "run.log");
        Files.write(workspace.root.resolveSibling("patch"), patch.toByteArray());
        workspace.sh("git -C ../capture apply ../patch; diff -r -x .git -x run.log ../capture app");
        assertThat(workspace.scratch).doesNotExist();
        assertThat(omitted).isEmpty();
    }

    @Test
    void theRepositoryIsOnlyRead() {
        workspace.sh(REPOSITORY + "repository app; echo staged > app/b.txt; git -C app add b.txt; echo c > app/c.txt");
        String before = workspace.sh(FINGERPRINT);

        Baseline baseline = git.baseline(null);
        workspace.sh("echo two > app/a.txt");
        assertThat(git.since(baseline).toStringUtf8()).contains("+two");

        assertThat(workspace.sh(FINGERPRINT)).isEqualTo(before);
    }

    @Test
    void whatTheCandidateCommitsCountsAndItsSettingsDoNot() {
        workspace.sh(REPOSITORY + "repository .; echo dirty > a.txt");
        Baseline baseline = git.baseline(null);
        workspace.sh("""
                echo two > a.txt; git commit -qam second; git gc -q --prune=now
                git config color.ui always; git config diff.noprefix true; git config diff.external false
                """);

        assertThat(git.since(baseline).toStringUtf8()).contains("--- a/a.txt\n", "\n-dirty\n+two\n");
    }

    @Test
    void severalRepositoriesAreToldApartByTheirFolders() {
        workspace.sh(REPOSITORY + """
                repository .; repository 'my app'; git init -q .empty; git -C 'my app' worktree add -q ../linked
                ln -s 'my app' alias; mkdir -p plain/.git
                """);
        Baseline baseline = git.baseline(null);
        workspace.sh("for folder in . 'my app' .empty linked; do echo two > \"$folder/a.txt\"; done");

        assertThat(git.since(baseline).toStringUtf8().lines().filter(line -> line.startsWith("+++")))
                .map(String::strip)
                .containsExactlyInAnyOrder(
                        "+++ b/a.txt", "+++ b/my app/a.txt", "+++ b/.empty/a.txt", "+++ b/linked/a.txt");
    }

    @Test
    void onlyUncommittedChangesMakeEachForkTakeItsOwnBaseline() {
        workspace.sh(REPOSITORY + "repository app");
        Baseline clean = git.baseline(null);
        workspace.sh("rm -r ../scratch");

        assertThat(git.since(git.baseline(clean)).isEmpty()).isTrue();
        assertThat(workspace.ran).containsExactly("baseline", "diff");

        workspace.sh("echo dirty > app/a.txt");
        git.baseline(git.baseline(null));
        assertThat(workspace.ran).containsExactly("baseline", "diff", "baseline", "baseline");
    }

    @Test
    void withoutARepositoryOnlyTheFirstForkLooks() {
        workspace.sh(REPOSITORY + "repository too/deep");

        assertThat(git.since(git.baseline(git.baseline(null)))).isNull();

        assertThat(workspace.ran).containsExactly("baseline");
        assertThat(workspace.scratch).doesNotExist();
    }

    @Test
    void aBaselineThatFailedInOneForkIsExplainedAndServesNoOther() {
        workspace.sh(REPOSITORY + "repository app; touch ../scratch");
        Baseline failed = git.baseline(null);
        assertThat(omitted).containsExactly("diff: git could not read the repository 'app'");

        workspace.sh("rm ../scratch");
        Baseline next = git.baseline(failed);
        workspace.sh("echo two > app/a.txt");

        assertThat(git.since(next).toStringUtf8()).contains("+two");
    }

    @Test
    void aPathWithoutGitMattersOnlyWhereThereIsARepository() {
        workspace.sh(REPOSITORY + "repository app");
        workspace.env.put("PATH", "/nowhere");
        assertThat(git.baseline(null)).isNull();

        workspace.env.clear();
        workspace.sh("rm -rf app");
        workspace.env.put("PATH", "/nowhere");
        assertThat(git.baseline(null).servesEveryFork()).isTrue();

        assertThat(omitted).containsExactly("diff: git exited with 127: it is not on the PATH");
    }

    @Test
    void aRepositoryThatTheCandidateRemovedIsExplained() {
        workspace.sh(REPOSITORY + "repository app");
        Baseline baseline = git.baseline(null);
        workspace.sh("rm -rf app/.git");

        assertThat(git.since(baseline)).isNull();
        assertThat(omitted).singleElement().asString().contains("app is no longer a git repository");
    }
}
