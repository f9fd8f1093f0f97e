package dev.ramet.blockstore;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** Gives each test an open store. */
abstract class StoreFixture {
    @TempDir
    Path directory;

    BlockStore store;

    @BeforeEach
    void openStore() throws IOException {
        store = BlockStore.open(directory);
    }

    @AfterEach
    void closeStore() throws IOException {
        store.close();
    }

    void reopen() throws IOException {
        closeStore();
        openStore();
    }

    void reboot(String bootId) throws IOException {
        store.close();
        store = BlockStore.open(directory, bootId);
    }

    Disk disk(String id) throws IOException {
        return store.disk(id).orElseThrow();
    }

    List<Path> files(String folder) throws IOException {
        return Fixtures.filesIn(directory.resolve(folder));
    }

    Path onlyFile(String folder) throws IOException {
        return Fixtures.onlyFileIn(directory.resolve(folder));
    }
}
