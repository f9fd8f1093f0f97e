package dev.ramet.blockstore;

import static dev.ramet.blockstore.Fixtures.BLOCK;
import static dev.ramet.blockstore.Fixtures.CHUNK;
import static dev.ramet.blockstore.Fixtures.MIB;
import static dev.ramet.blockstore.Fixtures.assertHolds;
import static dev.ramet.blockstore.Fixtures.assertNothingStored;
import static dev.ramet.blockstore.Fixtures.checkpoint;
import static dev.ramet.blockstore.Fixtures.diskOf;
import static dev.ramet.blockstore.Fixtures.filled;
import static dev.ramet.blockstore.Fixtures.flipByte;
import static dev.ramet.blockstore.Fixtures.random;
import static dev.ramet.blockstore.Fixtures.storeWhole;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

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
                .isInstanceOf(DamagedDataException.class)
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
        Path record = onlyFile("images");
        int versionByte = 11;
        flipByte(record, versionByte);
        reopen();
        store.collect(true);
        assertThatIOException().isThrownBy(() -> store.image("image")).withMessageContaining("format version 253");

        flipByte(record, versionByte);
        reopen();
        assertHolds(store.image("image"), model);

        flipByte(record, 30);
        reopen();
        store.deleteImage("image");
        store.collect(true);
        assertNothingStored(directory);
    }

    @ParameterizedTest
    @ValueSource(strings = {"data", "node", "index", "pack", "record"})
    void aDamagedImageStopsNoCollectionAndAddingItAgainMendsIt(String damage) throws IOException {
        storeWhole(store, "image", "tenant", model);
        Path pack = onlyFile("packs");
        switch (damage) {
            case "data" -> flipByte(pack, 3);
            case "node" -> flipByte(pack, model.length + 40);
            case "index" -> flipByte(pack, -20);
            case "pack" -> Files.delete(pack);
            default -> flipByte(onlyFile("images"), 30);
        }
        storeWhole(store, "garbage", "tenant", random(2, MIB));
        store.deleteImage("garbage");
        reopen();

        assertThatThrownBy(() -> assertHolds(store.image("image"), model)).isInstanceOf(DamagedDataException.class);
        assertThat(store.isIntact("image")).isFalse();
        BlockStore.Collected collected = store.collect(true);
        assertThat(collected.freedBytes()).isGreaterThan(MIB);
        assertThat(collected.garbageChunks()).isZero();

        storeWhole(store, "image", "tenant", model);
        assertThat(store.isIntact("image")).isTrue();
        store.collect(true);
        reopen();
        assertHolds(store.image("image"), model);
    }

    @Test
    void aChunkThatNobodyHasFoundCorruptYetIsNotReused() throws IOException {
        storeWhole(store, "first", "tenant", model);
        flipByte(onlyFile("packs"), 3);

        assertThat(storeWhole(store, "second", "tenant", model)).isBetween((long) CHUNK, CHUNK + 200L);

        assertHolds(store.image("second"), model);
    }

    @ParameterizedTest
    @ValueSource(strings = {"raw", "compressed", "node"})
    void aChunkThatWentBadAfterItWasReusedIsStoredAfresh(String damage) throws IOException {
        if (damage.equals("compressed")) {
            Arrays.fill(model, 0, CHUNK, (byte) 1);
        }
        storeWhole(store, "first", "tenant", model);
        Path pack = onlyFile("packs");
        assertThat(storeWhole(store, "second", "tenant", model)).isZero();
        flipByte(pack, damage.equals("node") ? model.length + 40 : 3);
        assertThatThrownBy(() -> assertHolds(store.image("second"), model)).isInstanceOf(DamagedDataException.class);

        assertThat(storeWhole(store, "third", "tenant", model)).isPositive();

        assertHolds(store.image("third"), model);
        store.deleteImage("first");
        store.deleteImage("second");
        store.collect(true);
        assertThat(pack).doesNotExist();
        reopen();
        assertHolds(store.image("third"), model);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aChunkThatHasBeenReadIsCheckedAgainAndNoneOfItIsServedOnceItIsBad(boolean compressible) throws IOException {
        if (compressible) {
            Arrays.fill(model, CHUNK / 2, CHUNK, (byte) 1);
        }
        storeWhole(store, "image", "tenant", model);
        assertHolds(store.image("image"), model);
        // Among the literals, where LZ4 notices nothing.
        flipByte(onlyFile("packs"), CHUNK / 4);

        for (int length : new int[] {CHUNK, BLOCK}) {
            ByteBuffer target = ByteBuffer.allocate(length);
            assertThatThrownBy(() -> store.image("image").read(0, target))
                    .isInstanceOf(DamagedDataException.class)
                    .hasMessageContaining("its hash differs");
            assertThat(target.array()).containsOnly(0);
        }
    }

    @Test
    void aCollectionFindsEveryImageThatSharesALostChunkAndNoOther() throws IOException {
        byte[] tail = Arrays.copyOfRange(model, CHUNK, 2 * CHUNK);
        storeWhole(store, "read", "tenant", model);
        Path pack = onlyFile("packs");
        storeWhole(store, "twin", "tenant", model);
        storeWhole(store, "tail", "tenant", tail);
        flipByte(pack, 3);
        assertThatIOException().isThrownBy(() -> Fixtures.read(store.image("read"), 0, 1));

        store.collect(true);

        assertThat(store.imageIds()).filteredOn(store::isIntact).containsExactly("tail");
        assertHolds(store.image("tail"), tail);
    }

    @Test
    void aSealedImageDoesNotPassForMendedWhileItNeedsTheCorruptChunk() throws IOException {
        Disk disk = diskOf(store, model);
        Path pack = onlyFile("packs");
        checkpoint(store, disk, "snapshot", "tenant");
        flipByte(pack, 3);
        assertThatIOException().isThrownBy(() -> Fixtures.read(store.image("snapshot"), 0, 1));

        assertThatThrownBy(() -> checkpoint(store, disk, "snapshot", "tenant"))
                .isInstanceOf(DamagedDataException.class);

        Fixtures.write(disk, model, 0, filled(1, CHUNK));
        checkpoint(store, disk, "snapshot", "tenant");
        assertHolds(store.image("snapshot"), model);
    }

    @Test
    void aSealedImageThatHasLostAnOverlayIsDamagedAndIsNotStored() throws IOException {
        Disk disk = diskOf(store, model);
        disk.write(0, ByteBuffer.wrap(filled(1, BLOCK)));
        disk.seal("sealed");
        Files.write(onlyFile("overlays"), new byte[0]);

        assertThatThrownBy(() -> Fixtures.read(store.image("sealed"), 0, 1)).isInstanceOf(DamagedDataException.class);
        assertThat(store.isIntact("sealed")).isFalse();
        assertThatThrownBy(() -> checkpoint(store, disk, "snapshot", "tenant"))
                .isInstanceOf(DamagedDataException.class);
        assertThat(store.hasImage("snapshot")).isFalse();
    }

    @Test
    void aPackOfAnUnknownVersionIsKeptAndSoIsWhatItsNodesMayNeed() throws IOException {
        storeWhole(store, "first", "tenant", model);
        Path dataPack = onlyFile("packs");
        byte[] half = Arrays.copyOf(model, CHUNK);
        storeWhole(store, "half", "tenant", half);
        store.deleteImage("first");
        Path nodePack = files("packs").stream()
                .filter(pack -> !pack.equals(dataPack))
                .findAny()
                .orElseThrow();
        int versionByte = new String(Files.readAllBytes(nodePack), ISO_8859_1).lastIndexOf("RAMETPAK") + 11;
        flipByte(nodePack, versionByte);
        reopen();

        assertThat(store.collect(true).freedBytes()).isZero();

        flipByte(nodePack, versionByte);
        reopen();
        assertHolds(store.image("half"), half);
    }

    @Test
    void refusesAnUnknownLayout() throws IOException {
        store.close();
        flipByte(directory.resolve("layout"), 11);
        assertThatIOException().isThrownBy(this::openStore).withMessageContaining("format version 254");
    }
}
