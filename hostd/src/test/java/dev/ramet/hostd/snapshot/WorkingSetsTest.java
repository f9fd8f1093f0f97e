package dev.ramet.hostd.snapshot;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ramet.pager.layout.PageRun;
import dev.ramet.pager.layout.PageSet;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class WorkingSetsTest {
    private final Set<String> snapshots = new HashSet<>(Set.of("one", "two"));

    @TempDir
    Path directory;

    @Test
    void restoresAddUpAcrossARestart() {
        open().add("one", touched(0, 16));
        open().add("one", touched(64, 80));

        assertThat(open().of("one").memory()).isEqualTo(pages(0, 16).plus(pages(64, 80)));
        assertThat(open().of("two")).isEqualTo(WorkingSets.WorkingSet.EMPTY);
    }

    @Test
    void aSetStopsGrowingAtItsLimit() {
        open().add("one", touched(0, 1_000_000));
        open().add("one", touched(2_000_000, 2_000_016));

        assertThat(open().of("one")).isEqualTo(new WorkingSets.WorkingSet(pages(0, 32_768), pages(0, 8192)));
    }

    @Test
    void nothingStaysOfASnapshotThatHasGone() {
        WorkingSets sets = open();
        sets.add("one", touched(0, 16));
        snapshots.clear();
        sets.add("two", touched(0, 16));
        assertThat(directory.toFile().list()).containsExactly("one");

        open();

        assertThat(directory).isEmptyDirectory();
    }

    @Test
    void versionOneOpensAndADamagedFileIsNoHint() throws IOException {
        Files.writeString(directory.resolve("one"), "{\"format_version\": 1, \"memory\": [0, 16], \"disk\": [0, 16]}");
        Files.writeString(directory.resolve("two"), "{\"format_version\": 1, \"memory\": [7]}");

        assertThat(open().of("one")).isEqualTo(touched(0, 16));
        assertThat(open().of("two")).isEqualTo(WorkingSets.WorkingSet.EMPTY);
    }

    private WorkingSets open() {
        return new WorkingSets(directory, snapshots::contains);
    }

    private static WorkingSets.WorkingSet touched(long start, long end) {
        return new WorkingSets.WorkingSet(pages(start, end), pages(start, end));
    }

    private static PageSet pages(long start, long end) {
        return PageSet.of(new PageRun(start, end));
    }
}
