package dev.ramet.blockstore;

import static dev.ramet.blockstore.Fixtures.BLOCK;
import static dev.ramet.blockstore.Fixtures.CHUNK;
import static dev.ramet.blockstore.Fixtures.MIB;
import static dev.ramet.blockstore.Fixtures.assertHolds;
import static dev.ramet.blockstore.Fixtures.diskOf;
import static dev.ramet.blockstore.Fixtures.filled;
import static dev.ramet.blockstore.Fixtures.random;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIndexOutOfBoundsException;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;

class DiskTest extends StoreFixture {
    private final byte[] model = random(1, 4 * MIB);

    @Test
    void sealingAnUnwrittenDiskAddsNoLevel() throws IOException {
        Disk disk = diskOf(store, model);
        disk.seal("blank");
        assertThat(files("overlays")).isEmpty();

        Fixtures.write(disk, model, 10, filled(1, 10));
        disk.seal("first");
        disk.seal("second");
        store.createDisk("child", "second", model.length).seal("third");

        assertThat(files("overlays")).hasSize(1);
        assertHolds(store.image("third"), model);
    }

    @Test
    void aChainAThousandDeepOutlivesItsAncestorsOnFewDescriptors() throws IOException {
        Disk disk = diskOf(store, model);
        for (int level = 0; level < 1000; level++) {
            Fixtures.write(disk, model, level * BLOCK + 5, filled(level, 100));
            disk.seal("link");
            store.deleteDisk("disk");
            disk = store.createDisk("disk", "link", model.length);
            store.deleteImage("link");
        }
        reopen();

        assertHolds(disk("disk"), model);
        assertThat(files("overlays")).hasSize(1000);
        assertThat(openDescriptors()).isBetween(1, 257);
        store.deleteDisk("disk");
        assertThat(files("overlays")).isEmpty();
        assertThat(openDescriptors()).as("the lock and the pack").isLessThanOrEqualTo(2);
    }

    @Test
    void theLargestDiskWorksAtBothEnds() throws IOException {
        long size = 4L << 40;
        store.importImage("base", "tenant", new MemoryDevice(model));
        Disk disk = store.createDisk("disk", "base", size);
        disk.writeZeros(BLOCK, size - BLOCK);
        disk.write(size - 3, ByteBuffer.wrap(filled(9, 3)));
        reopen();

        assertThat(Fixtures.read(disk("disk"), size - 5, 5)).containsExactly(0, 0, 9, 9, 9);
        assertThat(Fixtures.read(disk("disk"), BLOCK - 1, 2)).containsExactly(model[BLOCK - 1], 0);
    }

    @Test
    void rewritingAndZeroingDoNotGrowTheLog() throws IOException {
        Disk disk = diskOf(store, model);
        disk.write(0, ByteBuffer.allocate(BLOCK));
        disk.writeZeros(BLOCK, BLOCK);
        long size = Files.size(onlyFile("overlays"));
        for (int round = 0; round < 10; round++) {
            disk.writeZeros(0, 2 * BLOCK);
            disk.write(0, ByteBuffer.wrap(filled(round, BLOCK)));
        }
        assertThat(onlyFile("overlays")).hasSize(size);
    }

    @Test
    void anInterruptedThreadBreaksNothing() throws IOException {
        Disk disk = diskOf(store, model);
        Thread.currentThread().interrupt();
        try {
            Fixtures.write(disk, model, 100, filled(1, 2 * BLOCK));
            disk.flush();
            assertHolds(disk, model);
        } finally {
            assertThat(Thread.interrupted()).isTrue();
        }
        assertHolds(disk, model);
    }

    @Test
    void aSealDuringWritesAndFlushesTakesOneInstant() throws Exception {
        Disk disk = diskOf(store, new byte[2 * CHUNK]);
        AtomicBoolean running = new AtomicBoolean(true);
        Map<String, byte[]> seen = new HashMap<>();
        try (ExecutorService threads = Executors.newCachedThreadPool()) {
            Future<?> writer = threads.submit(() -> {
                for (int round = 0; running.get(); round++) {
                    disk.write(0, ByteBuffer.wrap(filled(round, 2 * CHUNK)));
                    if (round % 50 == 0) {
                        disk.flush();
                    }
                }
                return null;
            });
            try {
                for (int seal = 0; seal < 50; seal++) {
                    disk.seal("seal-" + seal);
                    seen.put("seal-" + seal, Fixtures.read(store.image("seal-" + seal), 0, 1));
                }
            } finally {
                running.set(false);
            }
            writer.get();
        }
        for (Map.Entry<String, byte[]> image : seen.entrySet()) {
            assertHolds(store.image(image.getKey()), filled(image.getValue()[0], 2 * CHUNK));
        }
    }

    @Test
    void refusesBadRequestsByName() throws IOException {
        Disk disk = diskOf(store, model);
        assertThatIOException()
                .isThrownBy(() -> store.createDisk("disk", "base", model.length))
                .withMessage("disk disk already exists");
        assertThatIOException().isThrownBy(() -> disk.seal("base")).withMessage("image base already exists");
        assertThatIOException()
                .isThrownBy(() -> store.createDisk("other", "nope", model.length))
                .withMessage("image nope does not exist");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> store.createDisk("other", "base", 1))
                .withMessageContaining("from " + model.length);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> store.deleteDisk("../layout"))
                .withMessageContaining("../layout");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> store.importImage("other", "Alice", disk))
                .withMessageContaining("scope");
        assertThatIndexOutOfBoundsException().isThrownBy(() -> disk.writeZeros(model.length, 1));
        assertThatIndexOutOfBoundsException().isThrownBy(() -> disk.read(-1, ByteBuffer.allocate(1)));
        assertThatIOException().isThrownBy(() -> BlockStore.open(directory)).withMessageContaining("in use");
    }

    @Test
    void handlesStopWorkingAfterDeletionAndClose() throws IOException {
        Disk deleted = diskOf(store, model);
        BlockSource image = store.image("base");
        store.deleteDisk("disk");
        Disk successor = store.createDisk("disk", "base", model.length);
        store.deleteImage("base");

        assertThatIOException().isThrownBy(() -> deleted.writeZeros(0, 1)).withMessageContaining("deleted");
        assertThatIOException().isThrownBy(() -> Fixtures.read(image, 0, 1)).withMessageContaining("deleted");
        assertHolds(successor, model);
        store.close();
        assertThatIOException().isThrownBy(() -> successor.writeZeros(0, 1)).withMessageContaining("closed");
        assertThatIOException().isThrownBy(() -> store.deleteDisk("disk")).withMessageContaining("closed");
    }

    private int openDescriptors() throws IOException {
        int count = 0;
        for (Path link : Fixtures.filesIn(Path.of("/proc/self/fd"))) {
            if (Files.isRegularFile(link) && Files.readSymbolicLink(link).startsWith(directory.toRealPath())) {
                count++;
            }
        }
        return count;
    }
}
