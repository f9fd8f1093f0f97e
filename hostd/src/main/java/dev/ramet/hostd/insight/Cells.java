package dev.ramet.hostd.insight;

import dev.ramet.pager.PageStates;
import dev.ramet.pager.layout.PageRun;
import dev.ramet.pager.layout.PageSet;
import dev.ramet.proto.host.MapMemoryResponse;
import java.util.List;
import java.util.stream.IntStream;

/** Sums up a guest's pages in equal cells, so that the answer's size does not depend on what the guest has done. */
final class Cells {
    private Cells() {}

    static MapMemoryResponse of(PageStates states, int maxCells) {
        long pageCount = states.map().whole().pages();
        long pagesPerCell = Math.ceilDiv(pageCount, maxCells);
        int cellCount = Math.toIntExact(Math.ceilDiv(pageCount, pagesPerCell));
        return MapMemoryResponse.newBuilder()
                .setPageCount(pageCount)
                .setPagesPerCell(pagesPerCell)
                .addAllSharedPages(count(states.shared(), pagesPerCell, cellCount))
                .addAllPrivatePages(count(states.written(), pagesPerCell, cellCount))
                .addAllAbsentPages(count(states.absent(), pagesPerCell, cellCount))
                .build();
    }

    private static List<Integer> count(PageSet pages, long pagesPerCell, int cellCount) {
        int[] counts = new int[cellCount];
        for (PageRun run : pages.runs()) {
            long page = run.start();
            while (page < run.end()) {
                int cell = (int) (page / pagesPerCell);
                long end = Math.min(run.end(), (cell + 1L) * pagesPerCell);
                counts[cell] += (int) (end - page);
                page = end;
            }
        }
        return IntStream.of(counts).boxed().toList();
    }
}
