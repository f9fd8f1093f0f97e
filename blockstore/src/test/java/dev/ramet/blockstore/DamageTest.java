package dev.ramet.blockstore;

import static dev.ramet.blockstore.Fixtures.BLOCK;
import static dev.ramet.blockstore.Fixtures.CHUNK;
import static dev.ramet.blockstore.Fixtures.assertHolds;
import static dev.ramet.blockstore.Fixtures.assertNothingStored;
import static dev.ramet.blockstore.Fixtures.diskOf;
import static dev.ramet.blockstore.Fixtures.filled;
import static dev.ramet.blockstore.Fixtures.flipByte;
import static dev.ramet.blockstore.Fixtures.random;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DamageTest extends StoreFixture {
    private final byte[] model = random(1, 2 * CHUNK);

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aCorruptChunkFailsByNameAndAnImportMendsIt(boolean compressible) throws IOException {
        if (compressible) {
            Arrays.fill(model, 0, CHUNK, (byte) 1);
        }
        Disk disk = diskOf(store, model);
        flipByte(onlyFile("packs"), 3);

        assertThatIOException()
                .isThrownBy(() -> Fixtures.read(disk, 0, 1))
                .withMessageMatching("chunk [0-9a-f]{64} in .*packs.* is (corrupt|unreadable).*");
        assertThat(Fixtures.read(disk, CHUNK, 1)).containsExactly(model[CHUNK]);

        store.importImage("again", "tenant", new MemoryDevice(model));
        reopen();
        assertHolds(disk("disk"), model);
    }

    @ParameterizedTest
    @ValueSource(ints = {-1, -4, -20})
    void aPackWithoutAnIndexHasMissingChunks(int offset) throws IOException {
        diskOf(store, model);
        flipByte(onlyFile("packs"), offset);
        reopen();

        assertThatIOException()
                .isThrownBy(() -> Fixtures.read(disk("disk"), 0, 1))
                .withMessageMatching("chunk [0-9a-f]{64} is missing.*");
    }

    @ParameterizedTest
    @ValueSource(strings = {"record", "header", "log", "truncated", "missing"})
    void aDamagedDiskHarmsNoOther(String damage) throws IOException {
        diskOf(store, model).write(0, ByteBuffer.wrap(filled(1, BLOCK)));
        Path overlay = onlyFile("overlays");
        Path record = onlyFile("disks");
        Fixtures.write(store.createDisk("healthy", "base", model.length), model, 5, filled(2, 5));
        switch (damage) {
            case "record" -> flipByte(record, 20);
            case "header" -> flipByte(overlay, 20);
            case "log" -> flipByte(overlay, -10);
            case "truncated" -> Files.write(overlay, Arrays.copyOf(Files.readAllBytes(overlay), CHUNK));
            default -> Files.delete(overlay);
        }
        reopen();

        assertThat(store.diskIds()).containsExactlyInAnyOrder("disk", "healthy");
        assertThatIOException()
                .isThrownBy(() -> store.disk("disk"))
                .withMessageContaining("disk disk is damaged")
                .withMessageContaining((damage.equals("record") ? record : overlay).toString());
        assertHolds(disk("healthy"), model);

        store.deleteDisk("disk");
        assertThat(files("overlays")).hasSize(1).doesNotContain(overlay);
    }

    @Test
    void anImageThatCannotBeReadKeepsItsFilesUntilItIsDeleted() throws IOException {
        store.importImage("image", "tenant", new MemoryDevice(model));
        Path manifest = onlyFile("manifests");
        int versionByte = 11;
        flipByte(manifest, versionByte);
        reopen();
        store.sweep();
        assertThatIOException().isThrownBy(() -> store.image("image")).withMessageContaining("format version 254");

        flipByte(manifest, versionByte);
        reopen();
        assertHolds(store.image("image"), model);

        flipByte(manifest, 30);
        reopen();
        store.deleteImage("image");
        store.sweep();
        assertNothingStored(directory);
    }

    @Test
    void refusesAnUnknownLayout() throws IOException {
        store.close();
        flipByte(directory.resolve("layout"), 11);
        assertThatIOException().isThrownBy(this::openStore).withMessageContaining("format version 254");
    }
}
