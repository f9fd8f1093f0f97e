package dev.ramet.bench;

import dev.ramet.pager.layout.ExtentBudget;
import dev.ramet.pager.layout.LayerId;
import dev.ramet.pager.layout.MemoryMap;
import dev.ramet.pager.layout.PageRun;
import dev.ramet.pager.layout.PageSet;
import java.util.Random;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;

/** What a capture computes for a 2 GiB guest whose map is at its budget, and that has dirtied as many runs again. */
@State(Scope.Thread)
public class LayoutBenchmark {
    private static final long MEMORY_BYTES = 2L << 30;
    private static final int RUNS = 4096;
    private static final int MAX_RUN_PAGES = 32;

    private PageSet dirty;
    private PageSet other;
    private MemoryMap map;
    private LayerId top;

    @Setup
    public void scatter() {
        Random random = new Random(1);
        dirty = scattered(random, RUNS);
        other = scattered(random, RUNS);
        // A run and the gap after it are an extent each.
        map = MemoryMap.zeros(MEMORY_BYTES).with(new LayerId(1), scattered(random, RUNS / 2));
        top = new LayerId(2);
    }

    @Benchmark
    public PageSet pageSetPlus() {
        return dirty.plus(other);
    }

    @Benchmark
    public PageSet pageSetMinus() {
        return dirty.minus(other);
    }

    @Benchmark
    public MemoryMap memoryMapWith() {
        return map.with(top, dirty);
    }

    @Benchmark
    public PageSet extentBudgetWiden() {
        return ExtentBudget.DEFAULT.widen(map, dirty);
    }

    private static PageSet scattered(Random random, int runs) {
        long strideInPages = MEMORY_BYTES / PageRun.PAGE_BYTES / runs;
        PageSet.Builder pages = new PageSet.Builder();
        for (int run = 0; run < runs; run++) {
            long start = run * strideInPages + random.nextLong(strideInPages - MAX_RUN_PAGES);
            pages.add(start, start + 1 + random.nextInt(MAX_RUN_PAGES));
        }
        return pages.build();
    }
}
