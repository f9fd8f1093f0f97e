package dev.ramet.pager;

import static dev.ramet.pager.TestHost.AMPLE;
import static dev.ramet.pager.TestHost.TENANT;
import static dev.ramet.pager.TestHost.pages;
import static dev.ramet.pager.layout.PageRun.PAGE_BYTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ramet.pager.layer.FrozenStack;
import dev.ramet.pager.layer.LayerFile;
import dev.ramet.pager.layer.LayerStack;
import dev.ramet.pager.layer.LayerWriter;
import dev.ramet.pager.layout.LayerId;
import dev.ramet.pager.layout.PageSet;
import dev.ramet.pager.process.MappedLayers;
import dev.ramet.pager.remap.Remapper;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ReclaimTest {
    private static final int PAGES = 100;

    private final long[] stamps = new long[PAGES];
    private TestHost host;
    private LayerStack stack;

    @BeforeEach
    void fillAStack(@TempDir Path directory) throws IOException {
        host = new TestHost(directory);
        stack = host.create(PAGES);
        TestHost.write(stack, pages(0, PAGES), stamps);
    }

    @AfterEach
    void close() throws IOException {
        host.close();
    }

    @Test
    void aPageGoesWithTheLastStackThatSeesIt() throws IOException {
        LayerStack sibling = stack.shareInto(host.newDirectory());
        TestHost.write(sibling, pages(0, 30), stamps.clone());
        TestHost.write(stack, pages(20, 60), stamps);
        assertThat(reclaimedPages()).isEqualTo(10);
        assertThat(reclaimedPages()).isZero();

        host.memory().drop(sibling.directory());
        host.memory().drop(sibling.directory());

        assertThat(reclaimedPages()).isEqualTo(30);
        assertThat(host.residentPages()).isEqualTo(PAGES);
        assertThat(TestHost.read(stack)).isEqualTo(stamps);
    }

    @Test
    void aReaderKeepsThePagesOfAStackThatMovesOnAndIsDropped() throws IOException {
        long first = stamps[0];
        LayerStack heir;
        try (FrozenStack frozen = stack.freeze()) {
            TestHost.write(stack, pages(0, 40), stamps);
            heir = stack.shareInto(host.newDirectory());
            host.memory().drop(stack.directory());
            assertThat(reclaimedPages()).isZero();

            ByteBuffer stamp = ByteBuffer.allocate(Long.BYTES);
            frozen.read(0, stamp);
            assertThat(stamp.getLong(0)).isEqualTo(first);
        }
        assertThat(reclaimedPages()).isEqualTo(40);
        assertThat(TestHost.read(heir)).isEqualTo(stamps);
    }

    @Test
    void aDroppedStackCannotBeUsedOrOpenedAgain() throws IOException {
        host.memory().drop(stack.directory());

        assertThatThrownBy(() -> stack.shareInto(host.newDirectory())).hasMessageContaining("has been dropped");
        assertThatThrownBy(() -> host.restart().open(stack.directory())).isInstanceOf(IOException.class);
    }

    @Test
    void nothingIsPunchedBeforeRecoveryEnds() throws IOException {
        TestHost.write(stack, pages(0, 40), stamps);
        HostMemory memory = host.restart();
        assertThat(memory.open(stack.directory())).isSameAs(memory.open(stack.directory()));
        assertThat(reclaimedPages()).isZero();

        memory.finishRecovery();
        assertThat(reclaimedPages()).isEqualTo(40);
    }

    @Test
    void aStackThatCannotBeOpenedKeepsItsLayersWholeUntilItIsDropped() throws IOException {
        Path unreadable = stack.shareInto(host.newDirectory()).directory();
        Files.writeString(unreadable.resolve("map"), "not a memory map");
        TestHost.write(stack, pages(0, 40), stamps);
        HostMemory memory = host.restart();
        memory.open(stack.directory());
        assertThatThrownBy(() -> memory.open(unreadable)).hasMessageContaining("is not a memory map");
        memory.finishRecovery();
        assertThat(reclaimedPages()).isZero();

        memory.drop(unreadable);
        assertThat(reclaimedPages()).isEqualTo(40);
    }

    @Test
    void twoFilesOfOneLayerAreNotTakenForEachOther() throws IOException {
        long[] whole = stamps.clone();
        byte[] before = host.save(stack, TENANT).encode();
        TestHost.write(stack, pages(0, 40), stamps);
        assertThat(reclaimedPages()).isEqualTo(40);
        HostMemory unaware = host.restart();
        Path second = host.load(unaware.retain(before)).directory();

        HostMemory memory = host.restart();
        memory.open(stack.directory());
        memory.open(second);

        assertThat(TestHost.read(host.load(memory.retain(before)))).isEqualTo(whole);
    }

    @Test
    void aVmmsOwnCopiesSurviveAPunchOfThePagesBelowThem() throws IOException {
        try (StandInVmm vmm = new StandInVmm(stack)) {
            vmm.fill(10, 20, 1, 7);
            String before = vmm.digest();
            try (LayerFile file =
                    LayerFile.open(stack.file(stack.map().extents().getFirst().layer()))) {
                assertThat(file.punch(pages(10, 20))).isEqualTo(10L * PAGE_BYTES);
            }
            assertThat(vmm.digest()).isEqualTo(before);
        }
    }

    @Test
    void theVmmOfAFailedRemapKeepsItsOldPagesUntilTheNextCapture() throws IOException {
        try (StandInVmm vmm = new StandInVmm(stack)) {
            String before = vmm.digest();
            pushCopyWithoutRemap(vmm, pages(0, 40));
            Remapper failing = (_, _) -> {
                throw new IOException("cannot trace it");
            };
            GuestMemory untraceable = new GuestMemory(vmm.memory().ram(), stack, stack.directory(), failing);
            assertThatThrownBy(() -> untraceable.capture(AMPLE)).hasMessage("cannot trace it");

            assertOldPagesStayUntilACapture(vmm, vmm.memory(), before);
        }
    }

    @Test
    void anAdoptedVmmKeepsThePagesThatItStillMaps() throws IOException {
        try (StandInVmm vmm = new StandInVmm(stack)) {
            String before = vmm.digest();
            pushCopyWithoutRemap(vmm, pages(30, 70));

            assertOldPagesStayUntilACapture(vmm, adopt(vmm), before);
        }
    }

    @Test
    void anAdoptedVmmKeepsThePagesOfALayerThatOnlyARelativeStillLinks() throws IOException {
        LayerStack sibling = stack.shareInto(host.newDirectory());
        TestHost.write(sibling, pages(0, 40), stamps);
        try (StandInVmm vmm = new StandInVmm(stack)) {
            String before = vmm.digest();
            pushCopyWithoutRemap(vmm, pages(0, PAGES));
            GuestMemory adopted = adopt(vmm);
            host.memory().open(sibling.directory());

            assertOldPagesStayUntilACapture(vmm, adopted, before);
        }
    }

    @Test
    void whatAVmmWritesToItsDiffBeyondTheDirtyPagesIsFreed() throws IOException {
        try (StandInVmm vmm = new StandInVmm(stack)) {
            vmm.fill(0, 10, 1, 7);
            vmm.memory().capture(AMPLE, file -> LayerWriter.copy(vmm.memory().ram(), pages(0, 50), file));

            assertThat(reclaimedPages()).isEqualTo(10);
            assertThat(host.residentPages()).isEqualTo(PAGES);
        }
    }

    /** As when a capture absorbs clean pages, and gets no further. */
    private void pushCopyWithoutRemap(StandInVmm vmm, PageSet pages) throws IOException {
        LayerId layer = LayerId.random();
        LayerWriter.copy(vmm.memory().ram(), pages, stack.file(layer));
        stack.push(layer, pages);
    }

    private GuestMemory adopt(StandInVmm vmm) throws IOException {
        LayerStack opened = host.restart().open(stack.directory());
        GuestMemory adopted = new GuestMemory(vmm.memory().ram(), opened, opened.directory(), Remapper.DIRECT);
        host.memory().finishRecovery();
        return adopted;
    }

    private void assertOldPagesStayUntilACapture(StandInVmm vmm, GuestMemory memory, String digest) throws IOException {
        assertThat(reclaimedPages()).isZero();
        assertThat(vmm.digest()).isEqualTo(digest);

        memory.capture(AMPLE);

        assertThat(MappedLayers.of(memory.ram())).isEqualTo(memory.stack().map().pagesByLayer());
        assertThat(reclaimedPages()).isEqualTo(40);
        assertThat(vmm.digest()).isEqualTo(digest);
    }

    private long reclaimedPages() throws IOException {
        return host.memory().reclaim() / PAGE_BYTES;
    }
}
