package dev.ramet.blockstore;

import static dev.ramet.blockstore.Fixtures.MIB;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FullStoreTest {
    @Test
    void aFullHostRefusesABatchWholeAndACollectionMakesRoom(@TempDir Path directory) throws Exception {
        Process child = new ProcessBuilder(
                        ChildJvm.command(ChildJvm.withTmpfs(directory, 2 * MIB), SmallHost.class, directory))
                .redirectErrorStream(true)
                .start();

        String output = child.inputReader(UTF_8).readAllAsString();

        assertThat(child.waitFor()).as(output).isZero();
    }
}
