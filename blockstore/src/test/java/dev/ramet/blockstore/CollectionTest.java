package dev.ramet.blockstore;

import static dev.ramet.blockstore.Fixtures.BLOCK;
import static dev.ramet.blockstore.Fixtures.CHUNK;
import static dev.ramet.blockstore.Fixtures.assertHolds;
import static dev.ramet.blockstore.Fixtures.checkpoint;
import static dev.ramet.blockstore.Fixtures.flipByte;
import static dev.ramet.blockstore.Fixtures.random;
import static dev.ramet.blockstore.Fixtures.storeWhole;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CollectionTest extends StoreFixture {
    private final byte[] content = random(1, 8 * CHUNK);

    @Test
    void onlyAThoroughCollectionRewritesAPackForALittleGarbage() throws IOException {
        byte[] most = Arrays.copyOf(content, 7 * CHUNK);
        storeWhole(store, "all", "alice", content);
        storeWhole(store, "most", "alice", most);
        storeWhole(store, "template", "system", content);
        store.deleteImage("all");

        BlockStore.Collected lazy = store.collect(false);
        BlockStore.Collected thorough = store.collect(true);

        // Each image has five nodes.
        assertThat(lazy).isEqualTo(new BlockStore.Collected(0, lazy.storedBytes(), 13 + 5 + 13, 1 + 5, 7 + 5));
        assertThat(thorough)
                .isEqualTo(new BlockStore.Collected(lazy.storedBytes() - packBytes(), packBytes(), 12 + 13, 0, 12));
        assertThat(thorough.freedBytes()).isGreaterThan(CHUNK);
        reboot("second");
        assertHolds(store.image("most"), most);
    }

    @Test
    void mergesSmallPacksScopeByScope() throws IOException {
        for (int i = 0; i < 32; i++) {
            storeWhole(store, "image-" + i, i % 2 == 0 ? "alice" : "bob", random(i, BLOCK));
        }

        store.collect(false);

        List<Path> merged = files("packs");
        assertThat(merged).hasSize(2);
        store.collect(true);
        assertThat(files("packs")).containsExactlyInAnyOrderElementsOf(merged);
        for (int i = 0; i < 32; i++) {
            assertHolds(store.image("image-" + i), random(i, BLOCK));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"a", "z"})
    void ofTwoCopiesTheGoodOneIsKept(String corruptName) throws IOException {
        storeWhole(store, "image", "alice", content);
        Path good = Files.move(onlyFile("packs"), directory.resolve("packs/m"));
        flipByte(Files.copy(good, good.resolveSibling(corruptName)), 3);
        reopen();

        assertThat(store.collect(true).storedChunks()).isEqualTo(8 + 5);

        assertHolds(store.image("image"), content);
    }

    @Test
    void manyChunksAreFoundWhileOthersComeAndGo() throws IOException {
        for (int image = 0; image < 6; image++) {
            storeWhole(store, "image-" + image, "alice", numberedChunks(image));
        }
        for (int image = 0; image < 6; image += 2) {
            store.deleteImage("image-" + image);
        }

        assertThat(store.collect(true).garbageChunks()).isZero();

        for (int image = 1; image < 6; image += 2) {
            assertHolds(store.image("image-" + image), numberedChunks(image));
        }
    }

    @Test
    void checkpointsReadsAndDeletesRaceWithCollections() throws Exception {
        storeWhole(store, "base", "system", content);
        try (ExecutorService threads = Executors.newCachedThreadPool()) {
            List<Future<byte[]>> workers = IntStream.range(0, 3)
                    .mapToObj(worker -> threads.submit(() -> checkpointRepeatedly(worker)))
                    .toList();
            while (!workers.stream().allMatch(Future::isDone)) {
                store.collect(true);
            }
            assertThat(store.collect(true).garbageChunks()).isZero();
            reopen();
            for (int worker = 0; worker < workers.size(); worker++) {
                assertHolds(disk("disk-" + worker), workers.get(worker).get());
            }
        }
    }

    /** The workers write from one small set of contents, so they keep reusing what a collection is about to take. */
    private byte[] checkpointRepeatedly(int worker) throws IOException {
        Random choices = new Random(worker);
        byte[] model = content.clone();
        Disk disk = store.createDisk("disk-" + worker, "base", model.length);
        for (int round = 0; round < 40; round++) {
            Fixtures.write(disk, model, choices.nextInt(8) * CHUNK, random(10 + choices.nextInt(12), CHUNK));
            Fixtures.write(disk, model, choices.nextInt(model.length - 9), random(choices.nextLong(), 9));
            checkpoint(store, disk, "snapshot-" + worker, "alice");
            assertHolds(store.image("snapshot-" + worker), model);
            store.deleteImage("snapshot-" + worker);
        }
        return model;
    }

    private static byte[] numberedChunks(int image) {
        ByteBuffer bytes = ByteBuffer.allocate(512 * CHUNK);
        for (int offset = 0; offset < bytes.capacity(); offset += CHUNK) {
            bytes.putInt(offset, offset + image + 1);
        }
        return bytes.array();
    }

    private long packBytes() throws IOException {
        return files("packs").stream().mapToLong(pack -> pack.toFile().length()).sum();
    }
}
