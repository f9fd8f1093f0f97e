package dev.ramet.hostd.insight;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ramet.blockstore.BlockStore;
import dev.ramet.pager.PageStates;
import dev.ramet.pager.layout.LayerId;
import dev.ramet.pager.layout.MemoryMap;
import dev.ramet.pager.layout.PageRun;
import dev.ramet.pager.layout.PageSet;
import dev.ramet.proto.host.MapMemoryResponse;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Random;
import java.util.SequencedMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TalliesTest {
    private static final long PAGE = PageRun.PAGE_BYTES;

    private final MemoryMap parent = MemoryMap.zeros(10 * PAGE).with(LayerId.random(), pages(0, 7));

    @Test
    void everyPageIsInOneListAndTheLastCellMayBeShort() {
        MapMemoryResponse map = Cells.of(PageStates.of(parent, pages(3, 5).plus(pages(9, 10)), pages(4, 7)), 3);

        assertThat(map.getPageCount()).isEqualTo(10);
        assertThat(map.getPagesPerCell()).isEqualTo(4);
        assertThat(map.getSharedPagesList()).containsExactly(3, 0, 0);
        assertThat(map.getPrivatePagesList()).containsExactly(1, 1, 1);
        assertThat(map.getAbsentPagesList()).containsExactly(0, 2, 0);
    }

    @Test
    void aCellIsNeverSmallerThanAPage() {
        assertThat(Cells.of(PageStates.of(parent, PageSet.EMPTY, PageSet.EMPTY), 4096)
                        .getSharedPagesList())
                .containsExactly(1, 1, 1, 1, 1, 1, 1, 0, 0, 0);
    }

    @Test
    void onlyTheSamePageOfTheSameLayerIsSaved() {
        MemoryTally tally = new MemoryTally();
        tally.add(PageStates.of(parent, PageSet.EMPTY, pages(6, 7)));
        tally.add(PageStates.of(parent.with(LayerId.random(), pages(0, 2)), pages(2, 3), pages(6, 7)));

        assertThat(tally.unsharedBytes()).isEqualTo(12 * PAGE);
        assertThat(tally.actualBytes()).as("pages 3, 4 and 5 are shared").isEqualTo(9 * PAGE);
    }

    @Test
    void equalSnapshotsAreStoredOnceAndADeletedOneIsForgotten(@TempDir Path folder) throws IOException {
        byte[] content = new byte[1 << 20];
        new Random(1).nextBytes(content);
        Path file = Files.write(folder.resolve("content"), content);
        try (BlockStore blocks = BlockStore.open(folder.resolve("blocks"))) {
            SequencedMap<String, List<String>> snapshots = new LinkedHashMap<>();
            for (String id : List.of("a", "b", "c")) {
                blocks.importImage(id, "tenant", file);
                snapshots.put(id, List.of(id));
            }
            StorageTally tally = new StorageTally(blocks);

            StorageTally.Totals three = tally.measure(snapshots);
            snapshots.remove("a");
            StorageTally.Totals two = tally.measure(snapshots);

            assertThat(three.actualBytes()).isBetween(1L << 20, 11L << 17).isEqualTo(two.actualBytes());
            assertThat(three.unsharedBytes()).isEqualTo(3 * three.actualBytes());
            assertThat(two.unsharedBytes()).isEqualTo(2 * two.actualBytes());
        }
    }

    private static PageSet pages(long start, long end) {
        return PageSet.of(new PageRun(start, end));
    }
}
