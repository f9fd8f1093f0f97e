package dev.ramet.blockstore.nbd;

import static dev.ramet.blockstore.Fixtures.BLOCK;
import static dev.ramet.blockstore.Fixtures.CHUNK;
import static dev.ramet.blockstore.Fixtures.assertHolds;
import static dev.ramet.blockstore.Fixtures.assertNothingStored;
import static dev.ramet.blockstore.Fixtures.assertSame;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.awaitility.Awaitility.await;

import dev.ramet.blockstore.BlockStore;
import dev.ramet.blockstore.Disk;
import dev.ramet.blockstore.Fixtures;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class KillTest extends ServerFixture {
    private final Map<String, byte[]> sealed = new HashMap<>();
    private Path storeDirectory;
    private Path socket;

    /** The disk without, and with, the request that has not been answered. */
    private byte[] answered = ChildServer.initialContent();

    private byte[] attempted = answered.clone();
    private String unansweredSeal = "none";

    @BeforeEach
    void choosePaths() {
        storeDirectory = directory.resolve("store");
        socket = directory.resolve("socket");
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 2})
    void everyAnsweredWriteAndSealSurvives(long seed) throws IOException {
        Random random = new Random(seed);
        for (int life = 0; life < 4; life++) {
            workUntilKilled(random, life);
            try (BlockStore store = BlockStore.open(storeDirectory)) {
                assertSealsSurvived(store);
                assertEachBlockIsOldOrNew(store.disk("disk").orElseThrow());
            }
        }
        try (BlockStore store = BlockStore.open(storeDirectory)) {
            store.deleteDisk("disk");
            for (String image : store.imageIds()) {
                store.deleteImage(image);
            }
            store.collect(true);
        }
        assertNothingStored(storeDirectory);
    }

    @Test
    void qemuRidesThroughAKill() throws Exception {
        int writes = 1000;
        ChildServer server = closeLater(new ChildServer(storeDirectory, socket));
        assertThatIOException()
                .isThrownBy(() -> BlockStore.open(storeDirectory))
                .withMessageContaining("another process");
        String options = "driver=nbd,server.type=unix,reconnect-delay=120,server.path=" + socket;
        Path log = directory.resolve("qemu.log");
        Process qemu = new ProcessBuilder("qemu-io", "--image-opts", options, "-t", "writeback")
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        closeLater((Closeable) qemu::destroyForcibly);
        for (int block = 0; block < writes; block++) {
            if (block == writes / 2) {
                await().pollInterval(Duration.ofMillis(1))
                        .until(() -> Files.readString(log).contains("wrote"));
                server.close();
            }
            qemu.outputWriter(UTF_8).write("write -P %d %d 4k\n".formatted(block % 200, block * BLOCK));
            qemu.outputWriter(UTF_8).flush();
            Arrays.fill(answered, block * BLOCK, (block + 1) * BLOCK, (byte) (block % 200));
        }
        qemu.outputWriter(UTF_8).close();
        closeLater(new ChildServer(storeDirectory, socket));

        assertThat(qemu.waitFor()).as(Files.readString(log)).isZero();
        assertSame(connect(socket).read(0, answered.length), answered);
    }

    /** The kill comes from another thread, so that it lands inside whichever request is in progress. */
    private void workUntilKilled(Random random, int life) throws IOException {
        try (ChildServer server = new ChildServer(storeDirectory, socket);
                NbdClient client = NbdClient.connect(socket)) {
            int killAt = 20 + random.nextInt(100);
            long delayNanos = random.nextInt(life % 2 == 0 ? 3_000_000 : 100_000_000);
            Random operations = new Random(random.nextLong());
            for (int step = 0; step < killAt; step++) {
                operate(operations, server, client, life + "-" + step);
            }
            CompletableFuture.delayedExecutor(delayNanos, TimeUnit.NANOSECONDS).execute(server::close);
            assertThatIOException().isThrownBy(() -> {
                for (int step = killAt; step < 100_000; step++) {
                    operate(operations, server, client, life + "-" + step);
                }
            });
        }
    }

    private void operate(Random random, ChildServer server, NbdClient client, String name) throws IOException {
        int choice = random.nextInt(20);
        int length = 1 + random.nextInt(random.nextBoolean() ? 2 * BLOCK : 4 * CHUNK);
        int offset = random.nextInt(answered.length - length);
        if (choice < 2) {
            unansweredSeal = choice == 0 ? name : ChildServer.STORED_PREFIX + name;
            server.seal(unansweredSeal);
            sealed.put(unansweredSeal, answered.clone());
        } else if (choice < 3) {
            assertThat(client.request(NbdClient.FLUSH, 0, 0)).isZero();
        } else {
            byte[] data = choice < 7 ? new byte[length] : Fixtures.random(random.nextLong(), length);
            System.arraycopy(data, 0, attempted, offset, length);
            assertThat(choice < 7 ? client.request(NbdClient.WRITE_ZEROES, offset, length) : client.write(offset, data))
                    .isZero();
            System.arraycopy(data, 0, answered, offset, length);
        }
    }

    private void assertSealsSurvived(BlockStore store) throws IOException {
        store.deleteImage("scrap");
        assertThat(store.collect(true).garbageChunks()).isZero();
        if (store.hasImage(unansweredSeal)) {
            sealed.putIfAbsent(unansweredSeal, answered);
        }
        for (Map.Entry<String, byte[]> image : sealed.entrySet()) {
            assertHolds(store.image(image.getKey()), image.getValue());
            store.deleteImage(image.getKey());
        }
        sealed.clear();
        assertThat(store.imageIds()).containsExactly("base");
    }

    private void assertEachBlockIsOldOrNew(Disk disk) throws IOException {
        byte[] found = Fixtures.read(disk, 0, answered.length);
        for (int start = 0; start < found.length; start += BLOCK) {
            int end = start + BLOCK;
            assertThat(Arrays.equals(found, start, end, answered, start, end)
                            || Arrays.equals(found, start, end, attempted, start, end))
                    .as("the block at %d is old or new", start)
                    .isTrue();
        }
        answered = found;
        attempted = found.clone();
    }
}
