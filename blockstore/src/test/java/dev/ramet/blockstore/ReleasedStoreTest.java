package dev.ramet.blockstore;

import static dev.ramet.blockstore.Fixtures.BLOCK;
import static dev.ramet.blockstore.Fixtures.CHUNK;
import static dev.ramet.blockstore.Fixtures.assertHolds;
import static dev.ramet.blockstore.Fixtures.checkpoint;
import static dev.ramet.blockstore.Fixtures.filled;
import static dev.ramet.blockstore.Fixtures.flipByte;
import static dev.ramet.blockstore.Fixtures.storeWhole;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.zip.ZipEntry;
import java.util.zip.ZipInputStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/**
 * Opens a store that release 0.1.0 wrote during the boot "first". It has "root" (system) and "own" (alice), which were
 * imported; "template", sealed from root and flushed; the disk "live", made from that, written and flushed; and
 * "capture", sealed from live, which was then written again.
 */
class ReleasedStoreTest extends StoreFixture {
    private final byte[] root = new byte[8 * CHUNK];
    private final byte[] own = filled(9, CHUNK + 100);
    private byte[] template;
    private byte[] capture;
    private byte[] live;

    @BeforeEach
    void unpack() throws IOException {
        store.close();
        try (ZipInputStream zip = new ZipInputStream(getClass().getResourceAsStream("/store-0.1.0.zip"))) {
            for (ZipEntry entry = zip.getNextEntry(); entry != null; entry = zip.getNextEntry()) {
                Files.write(directory.resolve(entry.getName()), zip.readAllBytes());
            }
        }
        for (int chunk : List.of(0, 1, 2, 5)) {
            Arrays.fill(root, chunk * CHUNK, (chunk + 1) * CHUNK, (byte) (chunk + 1));
        }
        template = with(root, BLOCK, BLOCK, 10);
        capture = with(template, CHUNK, BLOCK, 11);
        live = with(with(capture, 2 * CHUNK, BLOCK, 0), 7 * CHUNK, 100, 12);
    }

    @Test
    void opensWholeDuringTheSameBoot() throws IOException {
        reboot("first");

        assertThat(store.collect(true).freedBytes()).isZero();
        assertHolds(store.image("root"), root);
        assertHolds(store.image("own"), own);
        assertHolds(store.image("template"), template);
        assertHolds(store.image("capture"), capture);
        assertHolds(disk("live"), live);
    }

    @Test
    void keepsWhatWasFlushedAfterAReboot() throws IOException {
        reboot("second");

        assertThat(store.imageIds()).containsExactlyInAnyOrder("root", "own", "template");
        assertHolds(store.image("template"), template);
        assertHolds(disk("live"), capture);
    }

    @Test
    void itsDiskMovesOntoASnapshotThatOutlivesEveryOldFile() throws IOException {
        reboot("first");
        Fixtures.write(disk("live"), live, 5, filled(13, 5));
        checkpoint(store, disk("live"), "snapshot", "alice");
        for (String image : List.of("root", "own", "template", "capture")) {
            store.deleteImage(image);
        }
        store.collect(true);
        reboot("second");

        assertThat(files("overlays")).isEmpty();
        assertThat(files("manifests")).isEmpty();
        assertHolds(store.image("snapshot"), live);
        assertHolds(disk("live"), live);
    }

    @Test
    void itsChunksAreNotStoredAgain() throws IOException {
        reboot("first");
        long chunks = store.collect(true).storedChunks();

        storeWhole(store, "again", "system", root);

        assertThat(store.collect(true).storedChunks() - chunks)
                .as("one node at each level")
                .isEqualTo(5);
    }

    @Test
    void aCorruptManifestIsDamageAndGoesWithItsImage() throws IOException {
        Path manifest = files("manifests").stream()
                .min(Comparator.comparingLong(file -> file.toFile().length()))
                .orElseThrow();
        flipByte(manifest, 30);
        reboot("first");

        assertThatThrownBy(() -> store.image("own")).isInstanceOf(DamagedDataException.class);
        assertHolds(disk("live"), live);
        store.deleteImage("own");
        assertThat(manifest).doesNotExist();
    }

    private static byte[] with(byte[] content, int offset, int length, int value) {
        byte[] changed = content.clone();
        Arrays.fill(changed, offset, offset + length, (byte) value);
        return changed;
    }
}
