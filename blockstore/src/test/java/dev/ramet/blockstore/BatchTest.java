package dev.ramet.blockstore;

import static dev.ramet.blockstore.Fixtures.BLOCK;
import static dev.ramet.blockstore.Fixtures.CHUNK;
import static dev.ramet.blockstore.Fixtures.MIB;
import static dev.ramet.blockstore.Fixtures.assertHolds;
import static dev.ramet.blockstore.Fixtures.assertNothingStored;
import static dev.ramet.blockstore.Fixtures.checkpoint;
import static dev.ramet.blockstore.Fixtures.diskOf;
import static dev.ramet.blockstore.Fixtures.filled;
import static dev.ramet.blockstore.Fixtures.random;
import static dev.ramet.blockstore.Fixtures.storeWhole;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class BatchTest extends StoreFixture {
    private static final long GIB = 1L << 30;

    private final byte[] content = random(1, 8 * CHUNK);

    @Test
    void aSparseLayerCostsItsPagesAndReadsNothingElse() throws IOException {
        List<ByteRange> runs = IntStream.range(0, 250)
                .mapToObj(run -> new ByteRange(run * (16L * MIB + BLOCK), 2 * BLOCK))
                .toList();
        AtomicLong readBytes = new AtomicLong();
        BlockSource memory = new BlockSource() {
            @Override
            public long sizeBytes() {
                return 4 * GIB;
            }

            @Override
            public void read(long offset, ByteBuffer target) {
                readBytes.addAndGet(target.remaining());
                for (long page = offset; target.hasRemaining(); page += BLOCK) {
                    target.put(random(page, BLOCK));
                }
            }
        };
        long pageBytes = runs.size() * 2L * BLOCK;

        try (ImageBatch batch = store.newBatch("alice")) {
            batch.add("layer", memory, runs.reversed());
            assertThat(store.hasImage("layer")).isFalse();
            assertThat(batch.commit())
                    .isBetween(pageBytes, pageBytes * 105 / 100)
                    .isEqualTo(Files.size(onlyFile("packs")));
        }

        assertThat(readBytes).hasValue(pageBytes);
        reboot("second");
        for (ByteRange run : runs) {
            byte[] expected = Arrays.copyOf(Fixtures.read(memory, run.offset(), 2 * BLOCK), 2 * CHUNK);
            Fixtures.assertSame(Fixtures.read(store.image("layer"), run.offset(), 2 * CHUNK), expected);
        }
    }

    @Test
    void storesNothingTwiceAndLeavesAnIntactIdAlone() throws IOException {
        assertThat(storeWhole(store, "first", "alice", content)).isGreaterThan(content.length);
        assertThat(storeWhole(store, "second", "alice", content)).isZero();
        assertThat(storeWhole(store, "first", "alice", random(2, CHUNK))).isZero();
        assertThat(storeWhole(store, "third", "bob", content)).isGreaterThan(content.length);
        assertHolds(store.image("first"), content);
    }

    @Test
    void anIdThatIsDeletedBeforeTheCommitIsStillDurableAfterIt() throws IOException {
        storeWhole(store, "image", "alice", content);
        try (ImageBatch batch = store.newBatch("alice")) {
            batch.add("image", new MemoryDevice(content), List.of(new ByteRange(0, content.length)));
            store.deleteImage("image");
            store.collect(true);
            batch.commit();
        }
        reboot("second");
        assertHolds(store.image("image"), content);
    }

    @Test
    void anAbandonedBatchLeavesNothing() throws IOException {
        try (ImageBatch batch = store.newBatch("alice")) {
            batch.add("image", new MemoryDevice(content), List.of(new ByteRange(0, content.length)));
        }
        assertNothingStored(directory);
    }

    @Test
    void aSnapshotRefersToItsTemplateAndOutlivesIt() throws IOException {
        storeWhole(store, "root", "system", content);
        Disk builder = store.createDisk("builder", "root", content.length);
        Fixtures.write(builder, content, CHUNK, random(2, 2 * CHUNK));
        builder.seal("template");
        try (ImageBatch batch = store.newBatch("system")) {
            batch.addSealed("template", "template");
            batch.commit();
        }
        Disk disk = store.createDisk("disk", "template", content.length);
        Fixtures.write(disk, content, CHUNK + BLOCK, random(3, BLOCK));

        assertThat(checkpoint(store, disk, "snapshot", "alice")).isBetween((long) BLOCK, BLOCK + 1200L);

        store.deleteDisk("builder");
        store.deleteDisk("disk");
        store.deleteImage("root");
        store.deleteImage("template");
        assertThat(store.collect(true).tenantChunks())
                .as("a patch, and a node at each level")
                .isEqualTo(6);
        reboot("second");
        assertHolds(store.image("snapshot"), content);
    }

    @Test
    void anImageNeverRefersToAnotherTenantsChunks() throws IOException {
        storeWhole(store, "base", "alice", content);
        Path alicesPack = onlyFile("packs");
        checkpoint(store, store.createDisk("disk", "base", content.length), "copy", "bob");

        Files.delete(alicesPack);
        reopen();

        assertHolds(store.image("copy"), content);
    }

    @Test
    void anUnwrittenDiskDoesNotMoveItsTemplateOntoATenantsChunks() throws IOException {
        storeWhole(store, "root", "system", content);
        Disk builder = store.createDisk("builder", "root", content.length);
        Fixtures.write(builder, content, 0, random(2, BLOCK));
        builder.seal("template");

        checkpoint(store, store.createDisk("disk", "template", content.length), "snapshot", "alice");

        assertHolds(store.image("snapshot"), content);
        store.deleteDisk("disk");
        store.deleteImage("snapshot");
        assertThat(store.collect(true).tenantChunks()).isZero();
        assertHolds(store.image("template"), content);
    }

    @Test
    void theLargestDiskIsStoredAtTheCostOfItsChanges() throws IOException {
        long size = 4L << 40;
        storeWhole(store, "base", "alice", content);
        Disk disk = store.createDisk("disk", "base", size);
        disk.writeZeros(BLOCK, size - BLOCK);
        disk.write(size - 3, ByteBuffer.wrap(filled(9, 3)));

        assertThat(checkpoint(store, disk, "snapshot", "alice")).isLessThan(2 * BLOCK);

        assertThat(Fixtures.read(store.image("snapshot"), size - 5, 5)).containsExactly(0, 0, 9, 9, 9);
        assertThat(Fixtures.read(store.image("snapshot"), BLOCK - 1, 2)).containsExactly(content[BLOCK - 1], 0);
    }

    @Test
    void aDiskAndACollectionGoOnWhileABatchIsStuck() throws Exception {
        Disk disk = diskOf(store, content);
        Fixtures.write(disk, content, 0, filled(1, BLOCK));
        disk.seal("sealed");
        byte[] sealed = content.clone();
        CompletableFuture<Boolean> reading = new CompletableFuture<>();
        CompletableFuture<Boolean> released = new CompletableFuture<>();
        MemoryDevice stuck = new MemoryDevice(sealed) {
            @Override
            public void read(long offset, ByteBuffer target) throws IOException {
                reading.complete(true);
                released.join();
                super.read(offset, target);
            }
        };
        try (ExecutorService threads = Executors.newCachedThreadPool()) {
            Future<Long> commit = threads.submit(() -> {
                try (ImageBatch batch = store.newBatch("tenant")) {
                    batch.addSealed("snapshot", "sealed");
                    batch.add("layer", stuck, List.of(new ByteRange(0, 1)));
                    return batch.commit();
                }
            });
            try {
                reading.get(1, TimeUnit.MINUTES);
                Fixtures.write(disk, content, 1, filled(2, BLOCK));
                disk.seal("next");
                store.deleteImage("sealed");
                store.deleteImage("base");
                store.collect(true);
            } finally {
                released.complete(true);
            }
            commit.get();
        }

        assertThat(files("overlays")).hasSize(1);
        assertHolds(store.image("snapshot"), sealed);
        assertHolds(store.image("next"), content);
        assertHolds(disk, content);
    }

    @Test
    void refusesBadUseByName() throws IOException {
        MemoryDevice source = new MemoryDevice(content);
        try (ImageBatch batch = store.newBatch("alice")) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> batch.add("image", source, List.of(new ByteRange(1, content.length))))
                    .withMessageContaining("not within");
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> batch.add("../x", source, List.of()))
                    .withMessageContaining("../x");
            assertThatIOException()
                    .isThrownBy(() -> batch.addSealed("image", "nope"))
                    .withMessage("image nope does not exist");
            assertThatIllegalStateException().isThrownBy(batch::commit).withMessageContaining("has failed");
        }
    }

    @Test
    void anInterruptCancelsAnAdd() {
        Thread.currentThread().interrupt();
        try {
            assertThatThrownBy(() -> storeWhole(store, "image", "alice", content))
                    .isInstanceOf(InterruptedIOException.class);
        } finally {
            assertThat(Thread.interrupted()).isTrue();
        }
        assertNothingStored(directory);
    }
}
