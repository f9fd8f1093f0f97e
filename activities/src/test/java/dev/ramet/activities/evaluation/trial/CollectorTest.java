package dev.ramet.activities.evaluation.trial;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ramet.activities.artifact.Blob;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CollectorTest {
    private final List<String> omitted = new ArrayList<>();
    private LocalWorkspace workspace;

    @BeforeEach
    void open(@TempDir Path folder) throws IOException {
        workspace = new LocalWorkspace(folder);
        workspace.sh("""
                mkdir -p out/deep/er 'a b'
                for f in top.xml out/one.xml out/deep/er/two.xml out/three.txt 'a b/c d.txt' 'odd[1]' -dash.xml; do
                    printf 12345 > "./$f"
                done
                """);
    }

    @Test
    void plainFilesNeedNoProcessAndMissingOnesAreAbsent() {
        assertThat(collect("top.xml", "missing")).isEqualTo(Map.of("top.xml", new Blob(5, null, null)));
        assertThat(workspace.ran).isEmpty();
        assertThat(omitted).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({
        "*.xml, -dash.xml|top.xml",
        "out/**/*.xml, out/deep/er/two.xml|out/one.xml",
        "out, out/deep/er/two.xml|out/one.xml|out/three.txt",
        "a b/*, a b/c d.txt",
        "odd[1], odd[1]"
    })
    void foldersAndGlobsAreListedByOneProcess(String pattern, String expected) {
        assertThat(String.join("|", collect(pattern, "nothing/*").keySet())).isEqualTo(expected);
        assertThat(workspace.ran).hasSize(1);
    }

    @Test
    void aPatternIsNeverRun() {
        assertThat(collect("$(touch made)*", "`touch made`*", "*; touch made")).isEmpty();
        assertThat(workspace.root.resolve("made")).doesNotExist();
    }

    @Test
    void whatIsCutIsSaid() {
        workspace.sh("mkdir many; for n in $(seq %d); do : > many/$n; done; truncate -s %d huge"
                .formatted(Collector.MAX_FILES + 1, Collector.MAX_FILE_BYTES + 1));

        assertThat(collect("huge", "top.xml")).containsOnlyKeys("top.xml");
        assertThat(collect("many")).hasSize(Collector.MAX_FILES);

        assertThat(omitted)
                .containsExactly(
                        "collect 'huge': it has more than 16777216 bytes",
                        "collect: more than 100 files match; the rest are left out");
    }

    private Map<String, Blob> collect(String... patterns) {
        return new Collector(workspace, CollectorTest::measure, omitted::add).collect(List.of(patterns));
    }

    private static Blob measure(InputStream content) {
        try {
            return new Blob(content.readAllBytes().length, null, null);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
