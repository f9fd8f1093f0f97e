package dev.ramet.pager.layout;

import static dev.ramet.pager.layout.PageRun.PAGE_BYTES;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class LayerBudgetTest {
    private static final LayerId BASE = new LayerId(-1);
    private static final int BASE_PAGES = 100_000;
    private static final MemoryMap START =
            MemoryMap.zeros(4L * BASE_PAGES * PAGE_BYTES).with(BASE, PageSet.of(new PageRun(0, BASE_PAGES)));

    @Test
    void aChainWhoseEveryPageStaysVisibleCopiesEachAFewTimesAndLeavesItsBaseShared() {
        int steps = 10_000;
        MemoryMap map = START;
        long copiedPages = 0;
        int absorbingSteps = 0;
        for (int step = 1; step <= steps; step++) {
            PageSet dirty = tenPages(step);
            PageSet held = LayerBudget.DEFAULT.widen(map, dirty);
            map = map.with(new LayerId(step), held);
            copiedPages += held.pages() - dirty.pages();
            absorbingSteps += held.equals(dirty) ? 0 : 1;

            assertThat(map.layers()).hasSizeLessThanOrEqualTo(LayerBudget.DEFAULT.maxLayers());
        }
        assertThat(copiedPages).isLessThan(4 * 10L * steps);
        assertThat(absorbingSteps).isLessThan(steps / 7);
        assertThat(map.pagesByLayer().get(BASE).pages()).isEqualTo(BASE_PAGES);
    }

    @Test
    void aStackFarOverTheBudgetComesWithinItAtOnce() {
        MemoryMap map = START;
        for (int step = 1; step <= 1000; step++) {
            map = map.with(new LayerId(step), tenPages(step));
        }

        MemoryMap next = map.with(new LayerId(1001), LayerBudget.DEFAULT.widen(map, tenPages(1001)));

        assertThat(next.layers())
                .hasSizeLessThanOrEqualTo(LayerBudget.DEFAULT.maxLayers())
                .contains(BASE);
    }

    private static PageSet tenPages(int step) {
        long start = BASE_PAGES + 10L * step;
        return PageSet.of(new PageRun(start, start + 10));
    }
}
