package dev.ramet.pager;

import static dev.ramet.pager.layout.PageRun.PAGE_BYTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ramet.blockstore.BlockStore;
import dev.ramet.pager.layer.LayerStack;
import dev.ramet.pager.layer.LayerWriter;
import dev.ramet.pager.layer.Room;
import dev.ramet.pager.layer.Stacks;
import dev.ramet.pager.layout.ExtentBudget;
import dev.ramet.pager.layout.LayerBudget;
import dev.ramet.pager.layout.LayerId;
import dev.ramet.pager.layout.PageSet;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class GuestMemoryTest {
    private static final int PAGES = 512;
    private static final Room AMPLE = _ -> {};

    @TempDir
    Path directory;

    private final Stacks stacks = new Stacks(TestHost.NO_STORE);
    private final List<StandInVmm> vmms = new ArrayList<>();

    @AfterEach
    void endProcesses() {
        vmms.forEach(StandInVmm::close);
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3, 4})
    void everyForkInARandomTreeSeesWhatAnArrayWould(long seed) throws Exception {
        Random random = new Random(seed);
        List<byte[]> models = new ArrayList<>(List.of(new byte[PAGES * PAGE_BYTES]));
        boot(PAGES);
        for (int step = 0; step < 120; step++) {
            int index = random.nextInt(vmms.size());
            if (random.nextInt(10) == 0) {
                fork(vmms.get(index));
                models.add(models.get(index).clone());
            } else {
                int start = random.nextInt(PAGES);
                int end = Math.min(PAGES, start + 1 + random.nextInt(90));
                int value = random.nextInt(4);
                vmms.get(index).fill(start, end, 1, value);
                Arrays.fill(models.get(index), start * PAGE_BYTES, end * PAGE_BYTES, (byte) value);
            }
        }
        for (int index = 0; index < vmms.size(); index++) {
            byte[] expected = MessageDigest.getInstance("SHA-256").digest(models.get(index));
            assertThat(vmms.get(index).digest()).isEqualTo(HexFormat.of().formatHex(expected));
        }
    }

    @Test
    void aCaptureTakesOnlyDirtyPagesAndFreesThePrivateCopies() throws IOException {
        StandInVmm parent = boot(PAGES);
        parent.fill(0, 300, 1, 7);
        StandInVmm child = fork(parent);
        assertThat(parent.memory().usage()).isEqualTo(new GuestMemory.Usage(300L * PAGE_BYTES, 0, 0));

        child.fill(290, 310, 1, 8);
        assertThat(child.memory().usage()).isEqualTo(new GuestMemory.Usage(290L * PAGE_BYTES, 20L * PAGE_BYTES, 0));

        child.memory().capture(bytes -> assertThat(bytes).isEqualTo(20L * PAGE_BYTES));
        assertThat(child.memory().usage()).isEqualTo(new GuestMemory.Usage(310L * PAGE_BYTES, 0, 0));
    }

    @Test
    void aPreparedCaptureTakesWhatWasWrittenAfterItsPreparationAndClaimsEachPageOnce() throws IOException {
        StandInVmm parent = boot(PAGES);
        parent.fill(100, 300, 1, 7);
        List<Long> claims = new ArrayList<>();
        String before;
        try (var _ = parent.memory().prepareCapture(claims::add)) {
            parent.fill(290, 310, 1, 8);
            before = parent.digest();
            parent.memory().capture(claims::add);
        }

        assertThat(claims).containsExactly(200L * PAGE_BYTES, 10L * PAGE_BYTES);
        assertThat(parent.memory().usage().privateBytes()).isZero();
        assertThat(start(parent.memory().stack().shareInto(nextDirectory())).digest())
                .isEqualTo(before);
    }

    @Test
    void aPreparationWithoutACaptureLeavesNothing() throws IOException {
        StandInVmm vmm = boot(PAGES);
        vmm.fill(100, 300, 1, 7);

        vmm.memory().prepareCapture(AMPLE).close();

        assertThat(layerFiles(vmm)).isEmpty();
        assertThat(fork(vmm).digest()).isEqualTo(vmm.digest());
    }

    @Test
    void aLayerThatIsWhollyHiddenIsUnlinked() throws IOException {
        StandInVmm vmm = boot(PAGES);
        for (int round = 1; round <= 3; round++) {
            vmm.fill(10, 20, 1, round);
            vmm.memory().capture(AMPLE);
        }
        assertThat(layerFiles(vmm)).hasSize(1);
    }

    @Test
    void alternateDirtyPagesStayWithinTheExtentBudget() throws IOException {
        int pages = 140_000;
        StandInVmm parent = boot(pages);
        parent.fill(0, pages, 2, 9);
        String before = parent.digest();

        StandInVmm child = fork(parent);

        for (StandInVmm vmm : List.of(parent, child)) {
            assertThat(vmm.digest()).isEqualTo(before);
            assertThat(vmm.procLines("maps"))
                    .filteredOn(line -> line.endsWith(LayerId.FILE_SUFFIX))
                    .hasSizeBetween(1, ExtentBudget.DEFAULT.maxExtents());
        }
    }

    @Test
    void aCaptureWithoutRoomChangesNothing() throws IOException {
        StandInVmm vmm = boot(PAGES);
        vmm.fill(0, PAGES, 1, 5);
        String before = vmm.digest();

        assertThatThrownBy(() -> vmm.memory().capture(bytes -> {
                    throw new IOException("no room for " + bytes);
                }))
                .hasMessage("no room for 2097152");

        assertThat(layerFiles(vmm)).isEmpty();
        assertThat(fork(vmm).digest()).isEqualTo(before);
    }

    @Test
    void aVmmsOwnDiffBecomesTheLayerAndWhatItLacksIsCopiedIn() throws IOException {
        StandInVmm parent = boot(PAGES);
        parent.fill(10, 300, 1, 6);
        String before = parent.digest();
        PageSet.Builder part = new PageSet.Builder();
        part.add(100, 400);

        parent.memory().capture(AMPLE, file -> LayerWriter.copy(parent.memory().ram(), part.build(), file));

        assertThat(parent.memory().usage().privateBytes()).isZero();
        assertThat(parent.digest()).isEqualTo(before);
        assertThat(start(parent.memory().stack().shareInto(nextDirectory())).digest())
                .isEqualTo(before);
    }

    @Test
    void layersCanBeMappedAsAProcessCreatesItsMemory() throws IOException {
        StandInVmm parent = boot(PAGES);
        parent.fill(200, 300, 3, 4);
        parent.memory().capture(AMPLE);

        try (StandInVmm child = new StandInVmm(parent.memory().stack().shareInto(nextDirectory()), true)) {
            assertThat(child.digest()).isEqualTo(parent.digest());
        }
    }

    @Test
    void aDiffThatItsWriterKeepsOpenIsRefused() throws IOException {
        StandInVmm vmm = boot(PAGES);
        vmm.fill(0, 4, 1, 6);
        List<FileChannel> kept = new ArrayList<>();

        assertThatThrownBy(() ->
                        vmm.memory().capture(AMPLE, file -> kept.add(FileChannel.open(file, StandardOpenOption.WRITE))))
                .hasMessage("the VMM has kept its snapshot open for writing");

        kept.getFirst().close();
        assertThat(layerFiles(vmm)).isEmpty();
    }

    @Test
    void aMissingLayerIsAnErrorAndNeverZeros() throws IOException {
        StandInVmm vmm = boot(PAGES);
        vmm.fill(0, 4, 1, 5);
        vmm.memory().capture(AMPLE);
        Files.delete(layerFiles(vmm).getFirst());

        assertThatThrownBy(vmm.memory()::mapStack).hasMessageMatching("open\\(.*\\) failed with errno 2");
    }

    @Test
    void aProcessUnderARainOfSignalsSurvivesManyCapturesAndLeaksNoDescriptor() throws IOException {
        StandInVmm vmm = boot(PAGES);
        StandInVmm undisturbed = boot(PAGES);
        vmm.startTimer();
        Path descriptors = Path.of("/proc/" + vmm.memory().ram().pid() + "/fd");
        List<Path> open = list(descriptors);
        for (int round = 0; round < 200; round++) {
            vmm.fill(round, round + 3, 1, round);
            undisturbed.fill(round, round + 3, 1, round);
            vmm.memory().capture(AMPLE);
            stacks.reclaim();
        }
        assertThat(vmm.digest()).isEqualTo(undisturbed.digest());
        assertThat(layerFiles(vmm)).hasSizeLessThanOrEqualTo(LayerBudget.DEFAULT.maxLayers());
        assertThat(list(descriptors)).isEqualTo(open);
    }

    @Test
    void archivedMemoryComesBackAsOneLayer() throws IOException {
        StandInVmm vmm = boot(PAGES);
        vmm.fill(3, 200, 3, 1);
        vmm.memory().capture(AMPLE);
        vmm.fill(150, 400, 1, 2);
        vmm.memory().capture(AMPLE);
        LayerStack saved = vmm.memory().stack();

        try (BlockStore store = BlockStore.open(directory.resolve("blocks"))) {
            HostMemory host = new HostMemory(store);
            host.saveTemplate(saved, "memory");
            StandInVmm loaded = start(host.loadTemplate("memory", saved.map(), nextDirectory(), AMPLE));

            assertThat(loaded.digest()).isEqualTo(vmm.digest());
            assertThat(layerFiles(loaded)).hasSize(1);
        }
    }

    private StandInVmm boot(int pages) throws IOException {
        return start(stacks.create(nextDirectory(), (long) pages * PAGE_BYTES));
    }

    private StandInVmm fork(StandInVmm parent) throws IOException {
        parent.memory().capture(AMPLE);
        stacks.reclaim();
        return start(parent.memory().stack().shareInto(nextDirectory()));
    }

    private StandInVmm start(LayerStack stack) throws IOException {
        vmms.add(new StandInVmm(stack));
        return vmms.getLast();
    }

    private Path nextDirectory() {
        return directory.resolve("vm" + vmms.size());
    }

    private static List<Path> layerFiles(StandInVmm vmm) throws IOException {
        return list(vmm.memory().stack().directory()).stream()
                .filter(file -> file.toString().endsWith(LayerId.FILE_SUFFIX))
                .toList();
    }

    private static List<Path> list(Path folder) throws IOException {
        try (Stream<Path> files = Files.list(folder)) {
            return files.sorted().toList();
        }
    }
}
