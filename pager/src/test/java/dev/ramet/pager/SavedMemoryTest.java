package dev.ramet.pager;

import static dev.ramet.pager.TestHost.AMPLE;
import static dev.ramet.pager.TestHost.TENANT;
import static dev.ramet.pager.TestHost.pages;
import static dev.ramet.pager.layout.PageRun.PAGE_BYTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ramet.blockstore.DamagedDataException;
import dev.ramet.blockstore.ImageBatch;
import dev.ramet.pager.layer.LayerStack;
import dev.ramet.pager.layout.MemoryMap;
import dev.ramet.pager.layout.PageSet;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SavedMemoryTest {
    private static final int PAGES = 9000;

    private final long[] stamps = new long[PAGES];
    private TestHost host;
    private LayerStack stack;

    @BeforeEach
    void open(@TempDir Path directory) throws IOException {
        host = new TestHost(directory);
        stack = host.create(PAGES);
    }

    @AfterEach
    void close() throws IOException {
        host.close();
    }

    @Test
    void aSaveStoresOnlyNewPagesAlsoAfterAReboot() throws IOException {
        TestHost.write(stack, pages(0, 1000), stamps);
        byte[] first = host.save(stack, TENANT).encode();
        SavedMemory retained = host.reboot().retain(first);
        host.memory().finishRecovery();
        LayerStack loaded = host.load(retained);
        PageSet.Builder scattered = new PageSet.Builder();
        for (int page = 0; page < 100 * 37; page += 37) {
            scattered.add(page, page + 1);
        }
        TestHost.write(loaded, scattered.build(), stamps);
        long beforePages = host.layerImagePages();

        SavedMemory second = host.save(loaded, TENANT);

        assertThat(host.layerImagePages() - beforePages).as("and a header").isEqualTo(101);
        assertThat(second.encode()).hasSizeLessThan(500);
        retained.release();
        assertLoadsAfterReboot(second, stamps);
    }

    @Test
    void aLoadSharesWhatIsResidentAndRefillsWhatWasPunched() throws IOException {
        TestHost.write(stack, pages(0, 300), stamps);
        SavedMemory saved = host.save(stack, TENANT);
        long[] later = stamps.clone();
        TestHost.write(stack, pages(10, 60), later);
        host.memory().reclaim();
        List<Long> claims = new ArrayList<>();

        LayerStack loaded = host.memory().load(saved, host.newDirectory(), claims::add);

        assertThat(claims).containsExactly(50L * PAGE_BYTES);
        assertThat(host.residentPages()).isEqualTo(350);
        assertThat(TestHost.read(loaded)).isEqualTo(stamps);
        assertThat(TestHost.read(stack)).isEqualTo(later);
    }

    @Test
    void loadsAtOnceReadEachPageOnce() throws Exception {
        TestHost.write(stack, pages(0, 2000), stamps);
        SavedMemory saved = host.save(stack, TENANT);
        host.memory().drop(stack.directory());
        AtomicLong claimedBytes = new AtomicLong();

        List<LayerStack> loaded =
                fourAtOnce(() -> host.memory().load(saved, host.newDirectory(), claimedBytes::addAndGet));

        assertThat(claimedBytes).hasValue(2000L * PAGE_BYTES);
        assertThat(host.residentPages()).isEqualTo(2000);
        for (LayerStack each : loaded) {
            assertThat(TestHost.read(each)).isEqualTo(stamps);
        }
    }

    @Test
    void siblingsSavedAtOnceStoreALargeLayerOnce() throws Exception {
        TestHost.write(stack, pages(0, PAGES), stamps);

        List<SavedMemory> saved = fourAtOnce(() -> host.save(stack.shareInto(host.newDirectory()), TENANT));

        assertThat(host.layerImages()).hasSize(1);
        assertThat(saved.stream().mapToLong(SavedMemory::addedBytes).sum())
                .isBetween((long) PAGES * PAGE_BYTES, PAGES * (PAGE_BYTES + 100L));
    }

    @Test
    void aSaveDoesNotRelyOnOneThatHasYetToCommit() throws IOException {
        TestHost.write(stack, pages(0, 100), stamps);
        SavedMemory second;
        try (ImageBatch abandoned = host.blocks().newBatch(TENANT)) {
            SavedMemory first = host.memory().save(stack, abandoned, TENANT);
            second = host.save(stack, TENANT);
            first.release();
        }
        assertLoadsAfterReboot(second, stamps);
    }

    @Test
    void aRelativeAddsThePagesOfALayerThatTheFirstSaveDidNotSee() throws IOException {
        TestHost.write(stack, pages(0, 500), stamps);
        LayerStack child = stack.shareInto(host.newDirectory());
        TestHost.write(child, pages(3, 10), stamps.clone());
        SavedMemory first = host.save(child, TENANT);
        long beforePages = host.layerImagePages();

        SavedMemory second = host.save(stack, TENANT);

        assertThat(host.layerImagePages() - beforePages).isEqualTo(7 + 1);
        first.release();
        assertLoadsAfterReboot(second, stamps);
    }

    @Test
    void aMostlyHiddenLayerIsNotKeptForItsRemainder() throws IOException {
        TestHost.write(stack, pages(0, 3000), stamps);
        SavedMemory first = host.save(stack, TENANT);
        TestHost.write(stack, pages(100, 3000), stamps);
        SavedMemory second = host.save(stack, TENANT);

        first.release();

        assertThat(host.layerImagePages()).isBetween(3000L, 3100L);
        assertLoadsAfterReboot(second, stamps);
    }

    @Test
    void damageFailsALoadAndTheNextSaveOfTheLayerMendsIt() throws IOException {
        TestHost.write(stack, pages(0, 500), stamps);
        byte[] encoded = host.save(stack, TENANT).encode();
        host.corruptPacks();
        HostMemory memory = host.restart();
        SavedMemory damaged = memory.retain(encoded);
        memory.finishRecovery();
        Path failed = host.newDirectory();

        assertThatThrownBy(() -> memory.load(damaged, failed, AMPLE)).isInstanceOf(DamagedDataException.class);
        assertThat(failed).isEmptyDirectory();

        SavedMemory again = host.save(memory.open(stack.directory()), TENANT);
        memory.drop(stack.directory());
        assertThat(TestHost.read(host.load(damaged))).isEqualTo(stamps);
        damaged.release();
        assertLoadsAfterReboot(again, stamps);
    }

    @Test
    void aMissingImageIsDamageAndNeverZeros() throws IOException {
        TestHost.write(stack, pages(0, 10), stamps);
        SavedMemory saved = host.save(stack, TENANT);
        host.memory().drop(stack.directory());
        host.blocks().deleteImage(host.layerImages().getFirst());

        assertThatThrownBy(() -> host.load(saved))
                .isInstanceOf(DamagedDataException.class)
                .hasMessageContaining("is missing");
    }

    @Test
    void aLoadWithoutRoomLeavesNothingAndCanBeRepeated() throws IOException {
        TestHost.write(stack, pages(0, 10), stamps);
        SavedMemory saved = host.save(stack, TENANT);
        host.memory().drop(stack.directory());
        Path refused = host.newDirectory();

        assertThatThrownBy(() -> host.memory().load(saved, refused, bytes -> {
                    throw new IOException("no room for " + bytes);
                }))
                .hasMessage("no room for 40960");

        assertThat(refused).isEmptyDirectory();
        assertThat(TestHost.read(host.load(saved))).isEqualTo(stamps);
    }

    @Test
    void recoveryDeletesOnlyTheLayerImagesThatNothingRetains() throws IOException {
        host.memory().saveTemplate(stack, "template");
        TestHost.write(stack, pages(0, 10), stamps);
        byte[] kept = host.save(stack, TENANT).encode();
        List<String> needed = host.layerImages();
        TestHost.write(stack, pages(5, 20), stamps);
        host.save(stack, TENANT);

        host.restart().retain(kept);
        assertThat(host.layerImages()).hasSize(2);
        host.memory().finishRecovery();

        assertThat(host.layerImages()).isEqualTo(needed);
        assertThat(host.blocks().hasImage("template")).isTrue();
    }

    @Test
    void aTemplatesLayerIsLoadedOnceStoredOnceForAllTenantsAndOutlivesIt() throws IOException {
        TestHost.write(stack, pages(0, 500), stamps);
        host.memory().saveTemplate(stack, "template");
        MemoryMap map = stack.map();
        host.memory().drop(stack.directory());
        LayerStack first = host.memory().loadTemplate("template", map, host.newDirectory(), AMPLE);
        LayerStack second = host.memory().loadTemplate("template", map, host.newDirectory(), AMPLE);
        assertThat(host.residentPages()).isEqualTo(500);
        TestHost.write(first, pages(0, 20), stamps.clone());
        TestHost.write(second, pages(100, 120), stamps);

        SavedMemory ofFirst = host.save(first, "first");
        SavedMemory ofSecond = host.save(second, "second");

        assertThat(host.layerImages()).hasSize(3);
        assertThat(ofFirst.addedBytes()).isZero();
        ofFirst.release();
        host.blocks().deleteImage("template");
        assertLoadsAfterReboot(ofSecond, stamps);
    }

    @Test
    void oneScopeNeverUsesTheImagesOfAnother() throws IOException {
        TestHost.write(stack, pages(0, 10), stamps);
        host.save(stack, "first");
        host.save(stack, "second");

        assertThat(host.layerImages()).hasSize(2);
    }

    @Test
    void releasedMemoryCannotBeLoaded() throws IOException {
        TestHost.write(stack, pages(0, 10), stamps);
        SavedMemory saved = host.save(stack, TENANT);
        SavedMemory twin = host.save(stack, TENANT);
        saved.release();
        saved.release();

        assertThatThrownBy(() -> host.load(saved)).hasMessage("the saved memory has been released");
        assertLoadsAfterReboot(twin, stamps);
    }

    private void assertLoadsAfterReboot(SavedMemory saved, long[] expected) throws IOException {
        SavedMemory retained = host.reboot().retain(saved.encode());
        host.memory().finishRecovery();
        host.blocks().collect(true);
        assertThat(TestHost.read(host.load(retained))).isEqualTo(expected);
    }

    private static <T> List<T> fourAtOnce(Callable<T> task) throws Exception {
        List<T> results = new ArrayList<>();
        try (ExecutorService threads = Executors.newCachedThreadPool()) {
            for (Future<T> result : threads.invokeAll(Collections.nCopies(4, task))) {
                results.add(result.get());
            }
        }
        return results;
    }
}
