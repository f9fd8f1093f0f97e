package dev.ramet.blockstore;

import static dev.ramet.blockstore.Fixtures.BLOCK;
import static dev.ramet.blockstore.Fixtures.CHUNK;
import static dev.ramet.blockstore.Fixtures.MIB;
import static dev.ramet.blockstore.Fixtures.assertHolds;
import static dev.ramet.blockstore.Fixtures.checkpoint;
import static dev.ramet.blockstore.Fixtures.diskOf;
import static dev.ramet.blockstore.Fixtures.filled;
import static dev.ramet.blockstore.Fixtures.random;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import org.junit.jupiter.api.Test;

/** A disk that is sealed again and again keeps few overlays. */
class ChainTest extends StoreFixture {
    private final byte[] model = random(1, MIB);

    @Test
    void aCheckpointedDiskKeepsNoOverlayAndEveryCheckpointCostsTheSame() throws IOException {
        Disk disk = diskOf(store, model);
        for (int step = 0; step < 40; step++) {
            Fixtures.write(disk, model, step % 4 * CHUNK, random(100 + step, BLOCK));
            disk.writeZeros(5 * CHUNK, BLOCK);

            assertThat(checkpoint(store, disk, "step-" + step, "tenant")).isBetween((long) BLOCK, BLOCK + 1600L);
            assertThat(files("overlays")).isEmpty();
        }
        Arrays.fill(model, 5 * CHUNK, 5 * CHUNK + BLOCK, (byte) 0);
        reopen();
        assertHolds(disk("disk"), model);
        assertHolds(store.image("step-39"), model);
    }

    @Test
    void forksAndTheirImagesMoveTooAndKeepTheirOwnWrites() throws IOException {
        Disk parent = diskOf(store, model);
        Fixtures.write(parent, model, 0, filled(1, CHUNK));
        Path sealedOverlay = onlyFile("overlays");
        parent.seal("capture");
        byte[] forked = Arrays.copyOf(model, 2 * MIB);
        Disk child = store.createDisk("child", "capture", forked.length);
        Fixtures.write(child, forked, MIB - 5, filled(2, 10));
        child.seal("grandchild");
        Fixtures.write(parent, model, 100, filled(3, 10));

        try (ImageBatch batch = store.newBatch("tenant")) {
            batch.addSealed("snapshot", "capture");
            batch.commit();
        }

        assertThat(sealedOverlay).doesNotExist();
        Fixtures.write(parent, model, BLOCK + 100, filled(4, 10));
        reopen();
        assertHolds(disk("disk"), model);
        assertHolds(disk("child"), forked);
        assertHolds(store.image("grandchild"), forked);
    }

    @Test
    void hiddenOverlaysGoWithTheirImages() throws IOException {
        Disk disk = diskOf(store, model);
        disk.writeZeros(CHUNK, BLOCK);
        Arrays.fill(model, CHUNK, CHUNK + BLOCK, (byte) 0);
        for (int fork = 0; fork < 50; fork++) {
            Fixtures.write(disk, model, 0, filled(fork, BLOCK));
            disk.seal("capture");
            store.deleteImage("capture");
        }

        assertThat(files("overlays"))
                .as("the one that zeroes a block, and the top two")
                .hasSize(3);
        reopen();
        assertHolds(disk("disk"), model);
    }

    @Test
    void aCollectionMergesALongChainBeneathAWriter() throws IOException {
        Disk disk = diskOf(store, model);
        byte[] held = model;
        for (int fork = 0; fork < 100; fork++) {
            Fixtures.write(disk, model, 2 * fork * BLOCK, filled(fork, BLOCK));
            disk.writeZeros((2L * fork + 1) * BLOCK, BLOCK);
            Arrays.fill(model, (2 * fork + 1) * BLOCK, (2 * fork + 2) * BLOCK, (byte) 0);
            disk.seal(fork == 1 ? "held" : "capture");
            held = fork == 1 ? model.clone() : held;
            store.deleteImage("capture");
        }
        Fixtures.write(disk, model, 5, filled(7, 5));

        store.collect(false);

        assertThat(files("overlays")).hasSizeLessThanOrEqualTo(21);
        Fixtures.write(disk, model, 9 * BLOCK, filled(8, 3 * BLOCK));
        assertHolds(disk, model);
        disk.flush();
        reboot("second");
        assertHolds(disk("disk"), model);
        assertHolds(store.image("held"), held);
    }
}
