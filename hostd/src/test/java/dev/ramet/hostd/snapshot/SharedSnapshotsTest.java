package dev.ramet.hostd.snapshot;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.ramet.blockstore.BlockStore;
import dev.ramet.blockstore.BucketTier;
import dev.ramet.blockstore.BucketUnavailableException;
import dev.ramet.blockstore.Disk;
import dev.ramet.blockstore.ImageBatch;
import dev.ramet.blockstore.bucket.BucketAddress;
import dev.ramet.blockstore.bucket.S3Bucket;
import dev.ramet.hostd.capture.CaptureRecord;
import dev.ramet.hostd.capture.Captures;
import dev.ramet.hostd.failure.HostException;
import dev.ramet.hostd.garbage.GarbageCollector;
import dev.ramet.hostd.garbage.StorageMeter;
import dev.ramet.hostd.vmm.HostCpu;
import dev.ramet.hostd.vmm.MachineSize;
import dev.ramet.hostd.vmm.VmmIdentity;
import dev.ramet.pager.HostMemory;
import dev.ramet.pager.layer.LayerStack;
import dev.ramet.pager.layout.LayerId;
import dev.ramet.pager.layout.PageRun;
import dev.ramet.pager.layout.PageSet;
import dev.ramet.s3.Relay;
import dev.ramet.s3.S3Server;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Hosts with a real block store and pager, on a real S3 server. A capture's parts are all filled with one byte. */
class SharedSnapshotsTest {
    private static final CaptureRecord OWNER =
            new CaptureRecord("acme", new VmmIdentity("qemu", "7.2", "emulated-1", "cpu"), new MachineSize(1, 1, 1));
    private static final Duration PATIENCE = Duration.ofMinutes(1);

    @TempDir
    Path directory;

    private final String prefix = S3Server.newPrefix();
    private final List<Host> hosts = new ArrayList<>();

    private final class Host {
        final Path home = Files.createDirectory(directory.resolve("host" + hosts.size()));
        final Relay relay = S3Server.shared().newRelay();
        final List<String> thawed = new CopyOnWriteArrayList<>();
        S3Bucket bucket;
        BlockStore blocks;
        HostMemory memory;
        Captures captures;
        Snapshots snapshots;
        SharedSnapshots shared;
        Saves saves;

        Host(boolean hasBucket) throws IOException {
            start(hasBucket);
            hosts.add(this);
        }

        void start(boolean hasBucket) throws IOException {
            BucketAddress address = new BucketAddress(S3Server.BUCKET, prefix, relay.endpoint(), S3Server.REGION);
            bucket = new S3Bucket(address, S3Server.CREDENTIALS);
            Path store = home.resolve("blocks");
            blocks = hasBucket
                    ? BlockStore.open(
                            store,
                            new BucketTier.Settings(bucket, home.getFileName().toString(), 1 << 20))
                    : BlockStore.open(store);
            memory = new HostMemory(blocks);
            captures = new Captures(Files.createDirectories(home.resolve("captures")), (id, files) -> {
                memory.drop(files.layers());
                blocks.deleteImage(id);
            });
            GarbageCollector garbage = new GarbageCollector(blocks, memory, () -> Long.MAX_VALUE);
            BucketCopies copies = hasBucket
                    ? new BucketCopies(blocks.bucket().orElseThrow(), address.url(), home.resolve("notes"))
                    : null;
            snapshots = new Snapshots(
                    home.resolve("snapshots"), blocks, memory, garbage, new HostCpu("cpu", List.of()), copies);
            if (Files.exists(home.resolve("running"))) {
                memory.open(home.resolve("running"));
            }
            snapshots.finishRecovery();
            shared = new SharedSnapshots(snapshots, copies);
            saves = new Saves(snapshots, shared, captures, garbage, thawed::add);
        }

        /** What is left of the old one can no longer reach the bucket. */
        void stop() throws IOException {
            blocks.close();
            bucket.close();
        }

        void restart() throws IOException {
            stop();
            start(true);
        }

        void save(String id, int fill) throws IOException {
            blocks.importImage("root", "system", Files.write(home.resolve("root"), pages(7, 2)));
            saves.save(
                    id,
                    captureId -> captures.create(captureId, OWNER, into -> {
                        Files.write(into.deviceState(), pages(fill, 1));
                        LayerStack stack =
                                memory.create(into.layers(), OWNER.size().memoryBytes());
                        LayerId layer = LayerId.random();
                        Files.write(stack.file(layer), pages(fill, 1));
                        stack.push(layer, PageSet.of(new PageRun(0, 1)));
                        Disk disk = blocks.createDisk("vm", "root", OWNER.size().diskBytes());
                        disk.write(PageRun.PAGE_BYTES, ByteBuffer.wrap(pages(fill, 1)));
                        disk.seal(into.diskImageId());
                        blocks.deleteDisk("vm");
                    }));
        }

        void assertRestores(String id, int fill) throws IOException {
            shared.fetch(id, "acme");
            try (Snapshots.Held held = snapshots.hold(id, "acme")) {
                assertThat(held.record().deviceState()).isEqualTo(pages(fill, 1));
                byte[] onDisk = pages(0, 2);
                blocks.image(SnapshotNames.stored(id)).read(0, ByteBuffer.wrap(onDisk));
                assertThat(onDisk).startsWith(pages(7, 1)).endsWith(pages(fill, 1));
                LayerStack stack =
                        memory.load(held.snapshot().memory(), home.resolve("loaded-" + UUID.randomUUID()), _ -> {});
                assertThat(Files.readAllBytes(
                                stack.file(stack.map().extents().getFirst().layer())))
                        .startsWith(pages(fill, 1));
                memory.drop(stack.directory());
            }
        }

        /** Its memory outlives a restart. */
        LayerStack run(String id, long mostEagerBytes) throws IOException {
            shared.fetch(id, "acme");
            try (Snapshots.Held held = snapshots.hold(id, "acme")) {
                return memory.load(held.snapshot().memory(), home.resolve("running"), _ -> {}, mostEagerBytes);
            }
        }

        void assertLacks(String id, String tenantId) {
            assertThatThrownBy(() -> shared.fetch(id, tenantId))
                    .isInstanceOfSatisfying(
                            HostException.class, e -> assertThat(e.kind()).isEqualTo(HostException.Kind.NOT_FOUND));
        }
    }

    @AfterEach
    void stopHosts() throws IOException {
        for (Host host : hosts) {
            host.stop();
            host.relay.close();
        }
    }

    @Test
    void aHostThatNeverSawASnapshotRestoresItForItsTenantOnlyAndDoesNotMeterIt() throws IOException {
        Host first = new Host(true);
        first.save("one", 1);
        Host second = new Host(true);
        second.assertLacks("one", "other");
        second.assertLacks("two", "acme");
        assertThat(second.saves.ids()).isEmpty();

        second.assertRestores("one", 1);
        second.restart();

        second.assertRestores("one", 1);
        assertThat(second.saves.ids()).containsExactly("one");
        assertThat(second.snapshots.oldestFirst()).isEmpty();
        assertThat(first.snapshots.oldestFirst()).hasSize(1);
    }

    @Test
    void memoryThatOutlivesItsSnapshotAndARestartIsSavedAgainWithoutBeingStoredAgain() throws IOException {
        assumeTrue(HostMemory.servesFaults());
        new Host(true).save("one", 1);
        Host host = new Host(true);
        host.shared.fetch("one", "acme");
        List<String> parts;
        try (Snapshots.Held held = host.snapshots.hold("one", "acme")) {
            parts = held.snapshot().memory().imageIds();
            host.memory.load(held.snapshot().memory(), host.home.resolve("running"), _ -> {}, 0);
        }
        host.saves.delete("one");

        host.restart();

        try (ImageBatch batch = host.blocks.newBatch("acme")) {
            assertThat(host.memory
                            .save(host.memory.open(host.home.resolve("running")), batch, "acme")
                            .imageIds())
                    .isEqualTo(parts);
        }
    }

    @Test
    void fetchedPagesAreSpilledToTheLocalDiskAndComeBackWithoutTheBucket() throws IOException {
        assumeTrue(HostMemory.servesFaults());
        new Host(true).save("one", 1);
        Host host = new Host(true);
        LayerStack stack = host.run("one", Long.MAX_VALUE);
        host.restart();
        stack = host.memory.open(stack.directory());
        host.relay.set(Relay.Mode.CUT);

        assertThat(host.memory.spill(stack, "acme", List.of(), Long.MAX_VALUE)).isPositive();
        stack.residency().refill(PageSet.of(new PageRun(0, 1)), _ -> {});

        assertThat(Files.readAllBytes(
                        stack.file(stack.map().extents().getFirst().layer())))
                .startsWith(pages(1, 1));
        assertThat(host.relay.turnedAway()).isZero();
    }

    @Test
    void afterARestartInAnOutageBackingIsKeptWithoutAskingTheBucket() throws IOException {
        assumeTrue(HostMemory.servesFaults());
        new Host(true).save("one", 1);
        Host host = new Host(true);
        host.run("one", 0);
        host.relay.set(Relay.Mode.CUT);
        host.restart();

        assertThat(host.memory.releaseBacking()).isFalse();
        assertThat(host.relay.turnedAway()).isZero();
    }

    @Test
    void aDiskThatHasMovedIsChargedOnceItsSnapshotHasGone() throws IOException {
        Host first = new Host(true);
        first.save("one", 1);
        Host second = new Host(true);
        second.shared.fetch("one", "acme");
        first.blocks.createDisk(
                "moved", SnapshotNames.stored("one"), OWNER.size().diskBytes());
        second.blocks.createDisk(
                "moved", SnapshotNames.stored("one"), OWNER.size().diskBytes());
        assertThat(storedBytes(second)).isZero();

        first.snapshots.delete("one");
        second.snapshots.delete("one");

        assertThat(storedBytes(second)).isPositive().isEqualTo(storedBytes(first));
    }

    private static long storedBytes(Host host) throws IOException {
        return new StorageMeter(host.blocks)
                .measure(host.snapshots.inOrderOfArrival(), List.of(new StorageMeter.Vm("acme", "moved")))
                .getTenants(0)
                .getStoredBytes();
    }

    @Test
    void aSnapshotThatWasSavedHereOnFetchedDataIsRestoredOnlyIfTheBucketHasIt() throws IOException {
        Host first = new Host(true);
        first.save("one", 1);
        Host second = new Host(true);
        second.shared.fetch("one", "acme");
        second.saves.save(
                "two",
                captureId -> second.captures.create(captureId, OWNER, into -> {
                    Files.write(into.deviceState(), pages(2, 1));
                    second.memory.create(into.layers(), OWNER.size().memoryBytes());
                    second.blocks
                            .createDisk(
                                    "vm",
                                    SnapshotNames.stored("one"),
                                    OWNER.size().diskBytes())
                            .seal(into.diskImageId());
                }));
        assertThat(first.snapshots.needsBucket("one")).isFalse();
        assertThat(second.snapshots.needsBucket("two")).isTrue();

        first.blocks.bucket().orElseThrow().delete("two");

        second.assertLacks("two", "acme");
    }

    @Test
    void aDamagedRecordIsReplacedFromTheBucket() throws IOException {
        Host host = new Host(true);
        host.save("one", 1);
        Path file = new SnapshotFolder(host.home.resolve("snapshots")).file("one");
        byte[] bytes = Files.readAllBytes(file);
        bytes[bytes.length / 2] ^= 1;
        Files.write(file, bytes);
        host.restart();
        assertThat(host.snapshots.hasDamagedRecord("one")).isTrue();

        host.assertRestores("one", 1);
        host.restart();

        assertThat(host.snapshots.oldestFirst()).hasSize(1);
    }

    @Test
    void anyHostDeletesASnapshotFromTheBucket() throws IOException {
        new Host(true).save("one", 1);
        Host reader = new Host(true);
        reader.assertRestores("one", 1);

        new Host(true).saves.delete("one");

        await().atMost(PATIENCE).untilAsserted(() -> reader.assertLacks("one", "acme"));
        reader.saves.delete("one");
        reader.blocks.collect(false);
        assertThat(reader.blocks.imageIds()).isEmpty();
        assertThat(reader.blocks.bucket().orElseThrow().pins()).isEmpty();
    }

    @Test
    void inAnOutageASaveThawsARestoreFailsAndBothCanBeRepeated() throws IOException {
        new Host(true).save("one", 1);
        Host host = new Host(true);
        host.relay.set(Relay.Mode.CUT);

        assertThatThrownBy(() -> host.save("two", 2)).isInstanceOf(BucketUnavailableException.class);
        assertThatThrownBy(() -> host.shared.fetch("one", "acme")).isInstanceOf(BucketUnavailableException.class);

        assertThat(host.thawed).containsExactly("two");
        assertThat(host.saves.ids()).isEmpty();
        assertThat(host.captures.idsWithUnfinished()).isEmpty();
        assertThat(host.blocks.imageIds()).containsExactly("root");
        host.relay.set(Relay.Mode.OPEN);
        host.save("two", 3);
        host.assertRestores("one", 1);
        new Host(true).assertRestores("two", 3);
    }

    @Test
    void aDeletionInAnOutageIsCarriedOutAfterItEvenAcrossARestart() throws IOException {
        Host host = new Host(true);
        host.save("one", 1);
        host.relay.set(Relay.Mode.CUT);

        host.saves.delete("one");
        host.restart();

        assertThat(host.saves.ids()).isEmpty();
        assertThat(entries()).isOne();
        host.relay.set(Relay.Mode.OPEN);
        await().atMost(PATIENCE).until(() -> entries() == 0);
    }

    @Test
    void snapshotsFromBeforeTheBucketAreUploaded() throws IOException {
        Host host = new Host(false);
        host.save("one", 1);
        host.save("two", 2);
        host.restart();
        assertThat(host.shared.notUploaded()).containsExactly("one", "two");

        host.save("one", 9);
        assertThat(host.shared.notUploaded()).containsExactly("two");
        host.shared.start();
        await().atMost(PATIENCE).until(() -> host.shared.notUploaded().isEmpty());

        Host other = new Host(true);
        other.assertRestores("one", 1);
        other.assertRestores("two", 2);
    }

    private int entries() {
        return S3Server.shared().list(prefix + "blocks/v1/snapshots/").size();
    }

    private static byte[] pages(int fill, int count) {
        byte[] pages = new byte[count * PageRun.PAGE_BYTES];
        Arrays.fill(pages, (byte) fill);
        return pages;
    }
}
