package dev.ramet.pager;

import static dev.ramet.pager.TestHost.AMPLE;
import static dev.ramet.pager.TestHost.TENANT;
import static dev.ramet.pager.TestHost.pages;
import static dev.ramet.pager.layout.PageRun.PAGE_BYTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.ramet.blockstore.DamagedDataException;
import dev.ramet.pager.layer.FrozenStack;
import dev.ramet.pager.layer.LayerStack;
import dev.ramet.pager.layer.LayerWriter;
import dev.ramet.pager.layout.LayerBudget;
import dev.ramet.pager.layout.LayerId;
import dev.ramet.pager.remap.Remapper;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIf;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Real processes fault on real holes. Only root may open the device that this takes. */
@EnabledIf("dev.ramet.pager.HostMemory#servesFaults")
class SpillTest {
    private static final int PAGES = 1024;

    private final long[] stamps = new long[PAGES];
    private final List<StandInVmm> vmms = new ArrayList<>();
    private TestHost host;
    private LayerStack stack;
    private StandInVmm vmm;
    private String digest;

    @BeforeEach
    void startAVmm(@TempDir Path directory) throws IOException {
        host = new TestHost(directory);
        stack = host.create(PAGES);
        TestHost.write(stack, pages(0, 1000), stamps);
        vmm = start(stack, false);
        digest = vmm.digest();
    }

    @AfterEach
    void close() throws IOException {
        vmms.forEach(StandInVmm::close);
        host.close();
    }

    @Test
    void spilledPagesComeBackOnceForAllWhoSeeThem() throws IOException {
        StandInVmm child = start(stack.shareInto(host.newDirectory()), false);

        assertThat(host.spill(stack)).isEqualTo(1000);
        assertThat(host.residentPages()).isZero();
        assertThat(child.memory().usage().absentBytes()).isEqualTo(1000L * PAGE_BYTES);

        assertThat(child.digest()).isEqualTo(digest);
        assertThat(vmm.digest()).isEqualTo(digest);
        assertThat(host.residentPages()).isEqualTo(1000);
        assertThat(child.memory().usage()).isEqualTo(new GuestMemory.Usage(1000L * PAGE_BYTES, 0, 0));
        assertThat(child.memory().faultCount()).as("reading ahead").isBetween(1L, 15L);
        assertThat(vmm.memory().faultCount()).isZero();
    }

    @Test
    void pagesThatASparedStackSeesStay() throws IOException {
        LayerStack busy = stack.shareInto(host.newDirectory());
        TestHost.write(busy, pages(0, 300), stamps.clone());

        assertThat(host.spill(stack, busy)).isEqualTo(300);
        assertThat(busy.residency().absent().isEmpty()).isTrue();
        assertThat(vmm.digest()).isEqualTo(digest);
    }

    @Test
    void aTemplatesPagesStay() throws IOException {
        host.memory().saveTemplate(stack, "template");
        LayerStack loaded = host.memory().loadTemplate("template", stack.map(), host.newDirectory(), AMPLE);
        TestHost.write(loaded, pages(0, 10), stamps);

        assertThat(host.spill(loaded)).isEqualTo(10);
    }

    @Test
    void aLayerThatACaptureMadeIsWatchedToo() throws IOException {
        vmm.fill(500, 1020, 1, 9);
        String written = vmm.digest();
        vmm.memory().capture(AMPLE);
        host.memory().reclaim();

        assertThat(host.spill(stack)).isEqualTo(1020);
        assertThat(vmm.digest()).isEqualTo(written);
    }

    @Test
    void compactionCopiesSpilledPagesAndNotTheirHoles() throws IOException {
        StandInVmm twin = start(stack.shareInto(host.newDirectory()), false);
        for (int round = 1; round <= LayerBudget.DEFAULT.maxLayers() + 5; round++) {
            vmm.fill(3L * round, 3L * round + 2, 1, round);
            twin.fill(3L * round, 3L * round + 2, 1, round);
            vmm.memory().capture(AMPLE);
            host.spill(stack);
        }

        assertThat(stack.map().layers()).hasSizeLessThanOrEqualTo(LayerBudget.DEFAULT.maxLayers());
        assertThat(vmm.digest()).isEqualTo(twin.digest());
    }

    @Test
    void aCaptureInSlicesMakesOneLayerAndNeedsRoomForOneSlice() throws IOException {
        vmm.fill(0, PAGES, 1, 3);
        String written = vmm.digest();
        List<Long> residentPages = new ArrayList<>();

        vmm.memory().captureInSlices(128L * PAGE_BYTES, _ -> {
            host.memory().reclaim();
            host.spill(stack);
            residentPages.add(host.residentPages());
        });

        assertThat(residentPages).hasSize(8).containsOnly(0L);
        assertThat(stack.map().layers()).hasSize(1);
        assertThat(vmm.memory().usage().privateBytes()).isZero();
        assertThat(vmm.digest()).isEqualTo(written);
    }

    @Test
    void aCaptureInSlicesKeepsWhatWasWrittenAfterARemapThatFailed() throws IOException {
        LayerId unmapped = LayerId.random();
        LayerWriter.copy(vmm.memory().ram(), pages(900, 950), stack.file(unmapped));
        stack.push(unmapped, pages(900, 950));
        vmm.fill(0, 100, 1, 3);
        vmm.fill(910, 920, 1, 4);
        String written = vmm.digest();

        vmm.memory().captureInSlices(32L * PAGE_BYTES, AMPLE);

        assertThat(vmm.digest()).isEqualTo(written);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aLazyLoadReadsOnlyWhatIsTouchedAndOutlivesItsSnapshot(boolean intercepted) throws IOException {
        SavedMemory saved = host.save(stack, TENANT);
        vmm.close();
        host.memory().drop(stack.directory());
        StandInVmm restored = start(host.loadLazily(saved), intercepted);
        saved.release();
        host.memory().releaseBacking();
        host.blocks().collect(true);
        assertThat(host.residentPages()).isZero();

        restored.fill(700, 701, 1, 1);
        assertThat(host.residentPages()).isEqualTo(16);
        assertThat(restored.memory().faultedPages()).isEqualTo(pages(688, 704));

        LayerStack sibling = restored.memory().stack().shareInto(host.newDirectory());
        assertThat(start(sibling, intercepted).digest()).isEqualTo(digest);
        assertThat(host.memory().releaseBacking()).isTrue();
        assertThat(host.layerImages()).isEmpty();
    }

    @Test
    void aSaveOfSpilledPagesNeitherLoadsNorStoresThemAgain() throws IOException {
        host.spill(stack);
        List<String> spilled = host.layerImages();

        byte[] saved = host.save(stack, TENANT).encode();

        assertThat(host.residentPages()).isZero();
        assertThat(host.layerImages()).isEqualTo(spilled);
        assertThat(TestHost.read(host.load(host.reboot().retain(saved)))).isEqualTo(stamps);
    }

    @Test
    void aReaderKeepsTheStoredPagesThatComeBackWhileItIsOpen() throws IOException {
        host.spill(stack);
        try (FrozenStack frozen = stack.freeze()) {
            assertThat(vmm.digest()).isEqualTo(digest);
            assertThat(host.memory().releaseBacking()).isFalse();

            ByteBuffer stamp = ByteBuffer.allocate(Long.BYTES);
            frozen.read(0, stamp);
            assertThat(stamp.getLong(0)).isEqualTo(stamps[0]);
        }
        assertThat(host.memory().releaseBacking()).isTrue();
    }

    @Test
    void aPartGoesWithItsLastAbsentPageWhileOthersOfItsLayerStay() throws IOException {
        LayerStack busy = stack.shareInto(host.newDirectory());
        TestHost.write(busy, pages(0, 300), stamps.clone());
        host.spill(stack, busy);
        List<String> ofTheFirstPages = host.layerImages();
        host.spill(stack);

        stack.residency().refill(pages(300, 1000), AMPLE);
        host.memory().releaseBacking();

        assertThat(host.layerImages()).isEqualTo(ofTheFirstPages);
        assertThat(vmm.digest()).isEqualTo(digest);
    }

    @Test
    void aFaultWaitsForTheNextProcess() throws Exception {
        host.spill(stack);
        HostMemory next = host.restart();
        try (ExecutorService thread = Executors.newSingleThreadExecutor()) {
            Future<String> reading = thread.submit(vmm::digest);
            await().until(() -> vmm.procLines("wchan").toString().contains("handle_userfault"));

            adopt(next);
            host.blocks().collect(true);

            assertThat(reading.get()).isEqualTo(digest);
        }
    }

    @Test
    void aVmmWithoutAUserfaultfdKeepsItsPagesAndSoDoItsRelatives() throws IOException {
        Path relative = stack.shareInto(host.newDirectory()).directory();
        vmm.closeUserfaultfd();
        HostMemory next = host.restart();
        LayerStack opened = next.open(relative);

        assertThat(adopt(next).servesFaults()).isFalse();
        assertThat(host.spill(opened)).isZero();
        assertThat(vmm.digest()).isEqualTo(digest);
    }

    @Test
    void aCorruptPageLosesTheStackAndNeverReadsAsZeros() throws Exception {
        host.spill(stack);
        host.corruptPacks();
        GuestMemory adopted = adopt(host.restart());
        try (ExecutorService thread = Executors.newSingleThreadExecutor()) {
            Future<String> reading = thread.submit(vmm::digest);

            assertThat(adopted.stack().lost().get()).isInstanceOf(DamagedDataException.class);
            assertThat(reading).isNotDone();
            vmm.close();
        }
    }

    @Test
    void aSpillDoesNotTrustASnapshotThatHasRotted() throws IOException {
        byte[] saved = host.save(stack, TENANT).encode();
        host.corruptPacks();
        HostMemory next = host.restart();
        next.retain(saved);
        GuestMemory adopted = adopt(next);

        assertThat(host.spill(adopted.stack())).isEqualTo(1000);
        assertThat(vmm.digest()).isEqualTo(digest);
    }

    @Test
    void spillsThatRaceWithFaultsAndCapturesChangeNoByte() throws Exception {
        StandInVmm child = start(stack.shareInto(host.newDirectory()), false);
        AtomicBoolean done = new AtomicBoolean();
        try (ExecutorService threads = Executors.newCachedThreadPool()) {
            Future<?> spills = threads.submit(() -> {
                while (!done.get()) {
                    host.spill(stack);
                    host.spill(child.memory().stack());
                    host.memory().releaseBacking();
                    host.memory().reclaim();
                }
                return null;
            });
            Future<?> reads = threads.submit(() -> {
                while (!done.get()) {
                    assertThat(vmm.digest()).isEqualTo(digest);
                }
                return null;
            });
            try {
                for (int round = 1; round <= 20 || child.memory().faultCount() < 100; round++) {
                    child.fill(round % 100, round % 100 + 5, 1, round % 256);
                    String written = child.digest();
                    child.memory().capture(AMPLE);
                    assertThat(child.digest()).isEqualTo(written);
                }
            } finally {
                done.set(true);
            }
            spills.get();
            reads.get();
        }
    }

    private GuestMemory adopt(HostMemory next) throws IOException {
        LayerStack opened = next.open(stack.directory());
        GuestMemory adopted = new GuestMemory(vmm.memory().ram(), opened, opened.directory(), Remapper.DIRECT);
        next.finishRecovery();
        return adopted;
    }

    private StandInVmm start(LayerStack memory, boolean intercepted) throws IOException {
        vmms.add(new StandInVmm(memory, intercepted));
        return vmms.getLast();
    }
}
