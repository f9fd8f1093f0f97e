package dev.ramet.blockstore;

import static dev.ramet.blockstore.Fixtures.CHUNK;
import static dev.ramet.blockstore.Fixtures.MIB;
import static dev.ramet.blockstore.Fixtures.assertHolds;
import static dev.ramet.blockstore.Fixtures.random;
import static dev.ramet.blockstore.Fixtures.storeWhole;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;

/** Fills the small file system that {@link FullStoreTest} gives it, in a JVM of its own. */
final class SmallHost {
    private static final int IMAGE_BYTES = 8 * CHUNK;

    private SmallHost() {}

    public static void main(String[] arguments) throws IOException {
        Path directory = Path.of(arguments[0], "store");
        Path filler = Path.of(arguments[0], "filler");
        byte[] kept = Arrays.copyOf(random(1, IMAGE_BYTES), IMAGE_BYTES / 4);
        try (BlockStore store = BlockStore.open(directory)) {
            storeWhole(store, "wasteful", "alice", random(1, IMAGE_BYTES));
            storeWhole(store, "kept", "alice", kept);
            storeWhole(store, "doomed", "alice", random(2, IMAGE_BYTES));
            store.deleteImage("wasteful");
            List<Path> packs = Fixtures.filesIn(directory.resolve("packs"));

            assertThatThrownBy(() -> storeWhole(store, "large", "alice", random(3, 4 * MIB)))
                    .isInstanceOf(StorageFullException.class);
            assertThatIOException().isThrownBy(() -> Files.write(filler, new byte[4 * MIB]));
            // This has no chunk to add, so it is the record that finds no room.
            assertThatThrownBy(() -> storeWhole(store, "same", "alice", kept)).isInstanceOf(StorageFullException.class);
            assertThat(store.collect(true).garbageChunks()).isPositive();

            assertThat(Fixtures.filesIn(directory.resolve("images"))).hasSize(2);
            assertThat(Fixtures.filesIn(directory.resolve("packs"))).containsExactlyInAnyOrderElementsOf(packs);
        }
        try (BlockStore store = BlockStore.open(directory)) {
            store.deleteImage("doomed");
            BlockStore.Collected collected = store.collect(true);

            assertThat(collected.garbageChunks()).isZero();
            assertThat(collected.freedBytes()).isGreaterThan(2L * IMAGE_BYTES - kept.length);
            assertThat(storeWhole(store, "fits", "alice", random(4, IMAGE_BYTES)))
                    .isPositive();
            assertHolds(store.image("kept"), kept);
        }
    }
}
