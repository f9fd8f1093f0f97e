package dev.ramet.blockstore;

import static dev.ramet.blockstore.Fixtures.BLOCK;
import static dev.ramet.blockstore.Fixtures.CHUNK;
import static dev.ramet.blockstore.Fixtures.assertHolds;
import static dev.ramet.blockstore.Fixtures.assertNothingStored;
import static dev.ramet.blockstore.Fixtures.checkpoint;
import static dev.ramet.blockstore.Fixtures.diskOf;
import static dev.ramet.blockstore.Fixtures.filled;
import static dev.ramet.blockstore.Fixtures.flipByte;
import static dev.ramet.blockstore.Fixtures.random;
import static dev.ramet.blockstore.Fixtures.storeWhole;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A power loss is staged by undoing unflushed changes to the files in the worst way, then changing the boot id. */
class PowerLossTest extends StoreFixture {
    private final byte[] model = random(1, 4 * CHUNK);

    @Test
    void logRecordsThatOutranTheirDataAreIgnored() throws IOException {
        Disk disk = diskOf(store, model);
        Fixtures.write(disk, model, 0, filled(1, BLOCK));
        disk.flush();
        Fixtures.write(disk, model, BLOCK, filled(2, BLOCK));
        disk.flush();
        Path overlay = onlyFile("overlays");
        byte[] flushed = Files.readAllBytes(overlay);

        disk.write(2 * BLOCK, ByteBuffer.wrap(filled(3, CHUNK)));
        try (RandomAccessFile file = new RandomAccessFile(overlay.toFile(), "rw")) {
            assertThat(file.length()).isGreaterThan(flushed.length);
            file.write(flushed);
        }
        reboot("second");
        assertHolds(disk("disk"), model);

        Fixtures.write(disk("disk"), model, 3 * BLOCK + 1, filled(4, 10));
        reboot("second");
        disk("disk").flush();
        reboot("third");
        assertHolds(disk("disk"), model);
    }

    @Test
    void aFlushCoversWhatIsBeneathAndNothingLater() throws IOException {
        Disk parent = diskOf(store, model);
        Fixtures.write(parent, model, 0, filled(1, CHUNK));
        parent.seal("capture");
        byte[] captured = model.clone();
        Disk child = store.createDisk("child", "capture", model.length);
        Fixtures.write(child, model, 100, filled(2, BLOCK));
        child.flush();
        List<Path> flushed = everyFile();

        child.seal("later");
        child.writeZeros(0, model.length);
        parent.writeZeros(0, model.length);
        for (Path file : everyFile()) {
            if (!flushed.contains(file) || file.getFileName().toString().contains(".")) {
                Files.write(file, new byte[0]);
            }
        }
        reboot("second");

        assertThat(store.diskIds()).containsExactly("child");
        assertThat(store.imageIds()).containsExactlyInAnyOrder("base", "capture");
        assertHolds(disk("child"), model);
        assertHolds(store.image("capture"), captured);
        assertThat(files("overlays")).hasSize(2);
    }

    @Test
    void aFlushAfterARestartStillCoversAnEarlierSeal() throws IOException {
        Disk disk = diskOf(store, model);
        Fixtures.write(disk, model, 0, filled(1, 10));
        disk.flush();
        disk.seal("kept");
        reopen();
        disk("disk").flush();
        store.deleteDisk("disk");
        reboot("second");

        assertThat(store.diskIds()).isEmpty();
        assertHolds(store.image("kept"), model);
    }

    @Test
    void aCommittedBatchNeedsNoOverlayAndNoUnsyncedRecord() throws IOException {
        Disk disk = diskOf(store, model);
        Fixtures.write(disk, model, 0, filled(1, BLOCK));
        checkpoint(store, disk, "snapshot", "tenant");
        disk.writeZeros(0, model.length);
        store.deleteImage("base");
        store.collect(true);
        Files.write(onlyFile("overlays"), new byte[0]);
        Files.write(onlyFile("disks"), new byte[0]);

        reboot("second");

        assertThat(store.diskIds()).isEmpty();
        assertThat(store.imageIds()).containsExactly("snapshot");
        assertHolds(store.image("snapshot"), model);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aPackThatLostItsDataOrItsIndexBeforeTheCommitIsNeverReliedOn(boolean keptIndex) throws IOException {
        storeWhole(store, "image", "tenant", model);
        Files.move(onlyFile("images"), directory.resolve("images/record.draft"));
        try (RandomAccessFile pack = new RandomAccessFile(onlyFile("packs").toFile(), "rw")) {
            pack.write(new byte[keptIndex ? 2 * CHUNK : (int) pack.length()]);
        }
        reboot("second");
        assertThat(store.imageIds()).isEmpty();

        storeWhole(store, "image", "tenant", model);

        assertThat(store.collect(true).garbageChunks()).isZero();
        assertHolds(store.image("image"), model);
        store.deleteImage("image");
        store.collect(true);
        assertNothingStored(directory);
    }

    @Test
    void aCompactionCutShortLeavesTheOldPackInCharge() throws IOException {
        byte[] half = Arrays.copyOf(model, model.length / 2);
        storeWhole(store, "whole", "tenant", model);
        Path old = onlyFile("packs");
        byte[] oldBytes = Files.readAllBytes(old);
        storeWhole(store, "half", "tenant", half);
        store.deleteImage("whole");
        List<Path> before = files("packs");
        store.collect(true);
        Path rewritten = files("packs").stream()
                .filter(pack -> !before.contains(pack))
                .findAny()
                .orElseThrow();
        Files.write(old, oldBytes);
        flipByte(rewritten, 3);

        reboot("second");

        assertThat(store.collect(true).garbageChunks()).isZero();
        assertHolds(store.image("half"), half);
    }

    @Test
    void aFlushedDiskSurvivesMovingOntoASnapshot() throws IOException {
        Disk disk = diskOf(store, model);
        Fixtures.write(disk, model, 0, filled(1, BLOCK));
        disk.flush();
        checkpoint(store, disk, "snapshot", "tenant");
        store.deleteImage("base");
        store.deleteImage("snapshot");
        store.collect(true);
        assertThat(files("overlays")).isEmpty();

        reboot("second");

        assertHolds(disk("disk"), model);
    }

    @Test
    void whatADurableRecordNamesStaysUntilItIsReplaced() throws IOException {
        Disk disk = diskOf(store, model);
        Fixtures.write(disk, model, 0, filled(1, BLOCK));
        disk.flush();
        byte[] flushed = model.clone();
        Path overlay = onlyFile("overlays");
        byte[] overlayBytes = Files.readAllBytes(overlay);
        byte[] recordBytes = Files.readAllBytes(directory.resolve("disks/disk"));
        disk.seal("capture");
        Fixtures.write(disk, model, 0, filled(2, CHUNK));
        checkpoint(store, disk, "snapshot", "tenant");
        // As if the process had died after moving the disk, and before flushing it again.
        Files.write(overlay, overlayBytes);
        Files.write(directory.resolve("disks/disk"), recordBytes);
        reopen();
        for (String image : store.imageIds()) {
            store.deleteImage(image);
        }
        store.collect(true);
        assertHolds(disk("disk"), model);

        reboot("second");

        assertHolds(disk("disk"), flushed);
    }

    private List<Path> everyFile() throws IOException {
        try (Stream<Path> paths = Files.walk(directory)) {
            return paths.filter(Files::isRegularFile).toList();
        }
    }
}
