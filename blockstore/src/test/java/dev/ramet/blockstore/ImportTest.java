package dev.ramet.blockstore;

import static dev.ramet.blockstore.Fixtures.CHUNK;
import static dev.ramet.blockstore.Fixtures.MIB;
import static dev.ramet.blockstore.Fixtures.assertHolds;
import static dev.ramet.blockstore.Fixtures.assertNothingStored;
import static dev.ramet.blockstore.Fixtures.random;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ImportTest extends StoreFixture {
    private final byte[] content = random(1, 4 * CHUNK);

    @Test
    void sharesChunksWithinAScopeOnly() throws IOException {
        store.importImage("first", "alice", new MemoryDevice(content));
        Path alicesPack = onlyFile("packs");
        store.importImage("second", "alice", new MemoryDevice(content));
        assertThat(files("packs")).containsExactly(alicesPack);

        store.importImage("third", "bob", new MemoryDevice(content));
        assertThat(files("packs")).hasSize(2);

        store.deleteImage("first");
        store.collect(false);
        assertThat(alicesPack).exists();
        store.deleteImage("second");
        store.collect(false);
        assertThat(alicesPack).doesNotExist();
        assertHolds(store.image("third"), content);
    }

    @Test
    void storesRepeatsOnceCompressesAndOmitsZeros() throws IOException {
        byte[] mixed = new byte[16 * CHUNK];
        System.arraycopy(content, 0, mixed, 0, CHUNK);
        System.arraycopy(content, 0, mixed, 5 * CHUNK, CHUNK);
        Arrays.fill(mixed, 7 * CHUNK, 8 * CHUNK, (byte) 7);
        mixed[mixed.length - 1] = 1;
        store.importImage("mixed", "alice", new MemoryDevice(mixed));

        assertThat(Files.size(onlyFile("packs"))).isBetween((long) CHUNK, CHUNK + 1024L + 5 * 36);
        assertHolds(store.image("mixed"), mixed);
    }

    @Test
    void importsAFileThatFillsSeveralPacks(@TempDir Path scratch) throws IOException {
        byte[] large = random(2, 65 * MIB + 100);
        store.importImage("large", "system", Files.write(scratch.resolve("root.ext4"), large));
        reopen();

        assertThat(files("packs")).hasSize(2);
        assertHolds(store.image("large"), large);
    }

    @Test
    void aFailedImportLeavesNothing() throws IOException {
        MemoryDevice failing = new MemoryDevice(content) {
            @Override
            public void read(long offset, ByteBuffer target) throws IOException {
                if (offset > CHUNK) {
                    throw new IOException("the source broke");
                }
                super.read(offset, target);
            }
        };
        assertThatIOException()
                .isThrownBy(() -> store.importImage("image", "alice", failing))
                .withMessage("the source broke");

        assertThat(store.hasImage("image")).isFalse();
        assertNothingStored(directory);
    }

    @Test
    void aSweepSparesTheChunksThatAnImportHasReused() throws IOException {
        store.importImage("old", "alice", new MemoryDevice(content));
        store.deleteImage("old");
        Path pack = onlyFile("packs");
        store.importImage("new", "alice", new MemoryDevice(content) {
            @Override
            public void read(long offset, ByteBuffer target) throws IOException {
                if (offset > 0) {
                    store.collect(false);
                }
                super.read(offset, target);
            }
        });

        assertThat(files("packs")).containsExactly(pack);
        assertHolds(store.image("new"), content);
    }

    @Test
    void importsAndSweepsRace() throws Exception {
        try (ExecutorService threads = Executors.newCachedThreadPool()) {
            List<Future<?>> workers = new ArrayList<>();
            for (String id : List.of("a", "b", "c")) {
                workers.add(threads.submit(() -> {
                    for (int round = 0; round < 15; round++) {
                        store.importImage(id, "alice", new MemoryDevice(content));
                        assertHolds(store.image(id), content);
                        store.deleteImage(id);
                        store.collect(false);
                    }
                    return null;
                }));
            }
            for (Future<?> worker : workers) {
                worker.get();
            }
        }
        assertNothingStored(directory);
    }
}
