package dev.ramet.hostd.snapshot;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.google.common.primitives.Bytes;
import com.google.common.util.concurrent.Uninterruptibles;
import dev.ramet.blockstore.BlockStore;
import dev.ramet.blockstore.DamagedDataException;
import dev.ramet.blockstore.Disk;
import dev.ramet.hostd.capture.CaptureFiles;
import dev.ramet.hostd.capture.CaptureRecord;
import dev.ramet.hostd.capture.Captures;
import dev.ramet.hostd.failure.HostException;
import dev.ramet.hostd.failure.NoRoomException;
import dev.ramet.hostd.garbage.GarbageCollector;
import dev.ramet.hostd.vmm.HostCpu;
import dev.ramet.hostd.vmm.MachineSize;
import dev.ramet.hostd.vmm.VmmIdentity;
import dev.ramet.pager.HostMemory;
import dev.ramet.pager.layer.LayerStack;
import dev.ramet.pager.layout.LayerId;
import dev.ramet.pager.layout.PageRun;
import dev.ramet.pager.layout.PageSet;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** On a real block store and pager. A capture's memory, disk and device state are all filled with one byte. */
class SavesTest {
    private static final CaptureRecord OWNER =
            new CaptureRecord("acme", new VmmIdentity("qemu", "7.2", "emulated-1", "cpu"), new MachineSize(1, 1, 1));
    private static final int PAGE_BYTES = 4096;

    @TempDir
    Path directory;

    private final List<String> thawed = new CopyOnWriteArrayList<>();
    private long freeDiskBytes = Long.MAX_VALUE;
    private BlockStore blocks;
    private HostMemory memory;
    private Captures captures;
    private Snapshots snapshots;
    private Saves saves;
    private GarbageCollector garbage;

    @BeforeEach
    void open() throws IOException {
        blocks = BlockStore.open(directory.resolve("blocks"));
        blocks.importImage("root", "system", Files.write(directory.resolve("root"), page(0)));
        memory = new HostMemory(blocks);
        captures = new Captures(Files.createDirectories(directory.resolve("captures")), (id, files) -> {
            memory.drop(files.layers());
            blocks.deleteImage(id);
        });
        garbage = new GarbageCollector(blocks, memory, () -> freeDiskBytes);
        snapshots = new Snapshots(
                directory.resolve("snapshots"), blocks, memory, garbage, new HostCpu("cpu", List.of()), null);
        snapshots.finishRecovery();
        saves = new Saves(snapshots, new SharedSnapshots(snapshots, null), captures, garbage, thawed::add);
    }

    @AfterEach
    void close() throws IOException {
        blocks.close();
    }

    @Test
    void aRepeatCapturesNothingAndGivesTheSameAnswerAfterARestart() throws IOException {
        long addedBytes = saves.save("one", filledWith(1));
        assertThat(addedBytes).isGreaterThan(Files.size(record("one")));
        restart();

        assertThat(saves.save("one", filledWith(2))).isEqualTo(addedBytes);
        assertHolds("one", 1);
        assertThat(captures.idsWithUnfinished()).isEmpty();
        assertThat(thawed).isEmpty();
    }

    @Test
    void aFailedSaveThawsLeavesNothingAndCanBeRepeated() throws IOException {
        Files.createDirectories(directory.resolve("snapshots/one.new"));

        assertThatThrownBy(() -> saves.save("one", filledWith(1))).isInstanceOf(IOException.class);

        assertThat(thawed).containsExactly("one");
        assertNothingIsLeft();
        saves.save("one", filledWith(2));
        assertHolds("one", 2);
    }

    @Test
    void aFullDiskRefusesANewSnapshotButAnswersForAStoredOne() throws IOException {
        long addedBytes = saves.save("one", filledWith(1));
        freeDiskBytes = 0;

        assertThatThrownBy(() -> saves.save("two", filledWith(2))).hasMessage("the host's disk is full");
        assertThat(saves.save("one", filledWith(1))).isEqualTo(addedBytes);
    }

    @Test
    void theDiskOfAnEarlierAttemptNeverMeetsTheMemoryOfALaterOne() throws IOException {
        blocks.importImage(SnapshotNames.stored("one"), "acme", Files.write(directory.resolve("stale"), page(9)));

        saves.save("one", filledWith(1));

        assertHolds("one", 1);
    }

    @Test
    void aDeletionDoesNotWaitForASaveAndWinsOverIt() throws IOException {
        CountDownLatch deleted = new CountDownLatch(1);
        FutureTask<Long> save = new FutureTask<>(() -> saves.save("one", captureId -> {
            Uninterruptibles.awaitUninterruptibly(deleted);
            filledWith(1).capture(captureId);
        }));
        Thread.startVirtualThread(save);
        await().until(() -> saves.ids().contains("one"));

        saves.delete("one");
        assertThat(saves.ids()).isEmpty();
        assertThat(thawed).containsExactly("one");
        deleted.countDown();

        assertThatThrownBy(save::get).hasRootCauseMessage("snapshot one was deleted");
        assertThatThrownBy(() -> saves.save("one", filledWith(1))).hasMessage("snapshot one was deleted");
        assertNothingIsLeft();
    }

    @Test
    void aRestartFinishesASaveWhoseCaptureIsWholeAndSweepsDrafts() throws IOException {
        filledWith(1).capture(SnapshotNames.saving("one"));
        Files.write(Files.createDirectories(directory.resolve("snapshots")).resolve("half.new"), page(1));
        restart();
        assertThat(saves.isCaptured("one")).isTrue();
        assertThat(saves.isCaptured("half")).isFalse();

        saves.resumeInterrupted();
        saves.save("one", filledWith(2));

        assertHolds("one", 1);
        assertThat(directory.resolve("snapshots").toFile().list()).containsExactly("one");
    }

    @Test
    void aRestoreKeepsWhatItHoldsOfADeletedSnapshot() throws IOException {
        saves.save("one", filledWith(1));
        try (Snapshots.Held held = snapshots.hold("one", "acme")) {
            saves.delete("one");

            assertThat(record("one")).doesNotExist();
            assertThatThrownBy(() -> snapshots.hold("one", "acme")).hasMessage("snapshot one was deleted");
            assertContent(held, 1);
        }
        assertNothingIsLeft();
    }

    @Test
    void anotherTenantFindsNoSnapshot() throws IOException {
        saves.save("one", filledWith(1));

        assertThatThrownBy(() -> snapshots.hold("one", "other")).hasMessage("this host has no snapshot one");
    }

    @Test
    void aDamagedRecordLosesThatSnapshotOnlyAndCanBeDeleted() throws IOException {
        saves.save("flipped", filledWith(1));
        saves.save("empty", filledWith(2));
        saves.save("good", filledWith(3));
        byte[] bytes = Files.readAllBytes(record("flipped"));
        bytes[bytes.length / 2] ^= 1;
        Files.write(record("flipped"), bytes);
        Files.write(record("empty"), new byte[0]);
        restart();

        assertThat(saves.ids()).containsExactly("empty", "flipped", "good");
        for (String id : List.of("flipped", "empty")) {
            assertThatThrownBy(() -> snapshots.hold(id, "acme"))
                    .isInstanceOfSatisfying(
                            HostException.class, e -> assertThat(e.kind()).isEqualTo(HostException.Kind.DAMAGED));
            saves.delete(id);
        }
        assertHolds("good", 3);
        saves.delete("good");
        assertNothingIsLeft();
    }

    @Test
    void aRecordThatCannotBeReadNowKeepsItsMemory() throws IOException {
        saves.save("one", filledWith(1));
        Path aside = Files.move(record("one"), directory.resolve("aside"));
        Files.createDirectory(record("one"));
        restart();
        assertThatThrownBy(() -> snapshots.hold("one", "acme")).hasMessageContaining("damaged");

        Files.delete(record("one"));
        Files.move(aside, record("one"));
        restart();

        assertHolds("one", 1);
    }

    @Test
    void onlyAShortageOfDiskIsReportedAsOne() {
        assertThatThrownBy(() -> saves.save("one", _ -> {
                    throw new NoRoomException("its pages need more host memory");
                }))
                .isInstanceOf(NoRoomException.class);
        assertThat(garbage.diskShortageAge()).isEmpty();

        assertThatThrownBy(() -> saves.save("two", _ -> {
                    throw new IOException("No space left on device");
                }))
                .isInstanceOf(IOException.class);
        assertThat(garbage.diskShortageAge()).isPresent();
    }

    @ParameterizedTest
    @ValueSource(strings = {"source", "restored"})
    void aDiskThatMeetsACorruptChunkHasItsSnapshotRefusedAndNoOther(String readerId) throws IOException {
        // Random bytes are stored as they are.
        byte[] data = new byte[PAGE_BYTES];
        new Random(1).nextBytes(data);
        saves.save("elder", filledWith(1));
        Disk source = blocks.createDisk(
                "source", SnapshotNames.stored("elder"), OWNER.size().diskBytes());
        source.write(0, ByteBuffer.wrap(data));
        saves.save(
                "one",
                captureId -> captures.create(captureId, OWNER, into -> {
                    fillMemory(into, 2);
                    source.seal(into.diskImageId());
                }));
        blocks.createDisk("restored", SnapshotNames.stored("one"), OWNER.size().diskBytes());
        corruptInPacks(Arrays.copyOf(data, 64));
        snapshots.requireIntactDisk("one");

        assertThatThrownBy(() -> blocks.disk(readerId).orElseThrow().read(0, ByteBuffer.allocate(PAGE_BYTES)))
                .isInstanceOf(DamagedDataException.class);

        assertThatThrownBy(() -> snapshots.requireIntactDisk("one"))
                .isInstanceOfSatisfying(
                        HostException.class, e -> assertThat(e.kind()).isEqualTo(HostException.Kind.DAMAGED));
        snapshots.requireIntactDisk("elder");
    }

    private void corruptInPacks(byte[] mark) throws IOException {
        try (DirectoryStream<Path> packs = Files.newDirectoryStream(directory.resolve("blocks/packs"))) {
            for (Path pack : packs) {
                byte[] bytes = Files.readAllBytes(pack);
                int offset = Bytes.indexOf(bytes, mark);
                if (offset >= 0) {
                    bytes[offset] ^= 1;
                    Files.write(pack, bytes);
                }
            }
        }
    }

    private void restart() throws IOException {
        close();
        open();
    }

    private Path record(String id) {
        return directory.resolve("snapshots").resolve(id);
    }

    private static byte[] page(int fill) {
        byte[] page = new byte[PAGE_BYTES];
        Arrays.fill(page, (byte) fill);
        return page;
    }

    private Saves.Source filledWith(int fill) {
        return captureId -> captures.create(captureId, OWNER, into -> {
            fillMemory(into, fill);
            Disk disk = blocks.createDisk("vm", "root", OWNER.size().diskBytes());
            disk.write(0, ByteBuffer.wrap(page(fill)));
            disk.seal(into.diskImageId());
            blocks.deleteDisk("vm");
        });
    }

    private void fillMemory(CaptureFiles into, int fill) throws IOException {
        Files.write(into.deviceState(), page(fill));
        LayerStack stack = memory.create(into.layers(), OWNER.size().memoryBytes());
        LayerId layer = LayerId.random();
        Files.write(stack.file(layer), page(fill));
        stack.push(layer, PageSet.of(new PageRun(0, 1)));
    }

    private void assertHolds(String id, int fill) throws IOException {
        try (Snapshots.Held held = snapshots.hold(id, "acme")) {
            assertContent(held, fill);
        }
    }

    private void assertContent(Snapshots.Held held, int fill) throws IOException {
        assertThat(held.record().header().capture()).isEqualTo(OWNER);
        assertThat(held.record().deviceState()).isEqualTo(page(fill));
        byte[] onDisk = new byte[PAGE_BYTES];
        blocks.image(SnapshotNames.stored(held.id())).read(0, ByteBuffer.wrap(onDisk));
        assertThat(onDisk).isEqualTo(page(fill));
        LayerStack stack = memory.load(held.snapshot().memory(), directory.resolve("loaded"), _ -> {});
        assertThat(Files.readAllBytes(
                        stack.file(stack.map().extents().getFirst().layer())))
                .startsWith(page(fill));
        memory.drop(stack.directory());
    }

    private void assertNothingIsLeft() throws IOException {
        assertThat(saves.ids()).isEmpty();
        assertThat(captures.idsWithUnfinished()).isEmpty();
        assertThat(blocks.imageIds()).containsExactly("root");
        assertThat(directory.resolve("snapshots").toFile().list()).isNullOrEmpty();
    }
}
