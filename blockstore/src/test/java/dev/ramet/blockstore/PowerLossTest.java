package dev.ramet.blockstore;

import static dev.ramet.blockstore.Fixtures.BLOCK;
import static dev.ramet.blockstore.Fixtures.CHUNK;
import static dev.ramet.blockstore.Fixtures.assertHolds;
import static dev.ramet.blockstore.Fixtures.diskOf;
import static dev.ramet.blockstore.Fixtures.filled;
import static dev.ramet.blockstore.Fixtures.random;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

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

    private void reboot(String bootId) throws IOException {
        store.close();
        store = BlockStore.open(directory, bootId);
    }

    private List<Path> everyFile() throws IOException {
        try (Stream<Path> paths = Files.walk(directory)) {
            return paths.filter(Files::isRegularFile).toList();
        }
    }
}
