package dev.ramet.pager.layout;

import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Bounds the extents of a map. Each one is a mapping that every restore pays for, and a guest that dirtied alternate
 * pages would otherwise take its VMM past {@code vm.max_map_count}.
 */
public record ExtentBudget(int maxExtents) {
    public static final ExtentBudget DEFAULT = new ExtentBudget(4096);

    /**
     * A guest writes much the same pages at each step, so a gap beside a dirty page tends to open again, and would be
     * copied by every capture. Older extents stay joined.
     */
    private static final int BESIDE_DIRTY_COST_FACTOR = 16;

    public ExtentBudget {
        if (maxExtents < 1) {
            throw new IllegalArgumentException("a map needs at least one extent");
        }
    }

    /** The pages that a new layer must hold: the dirty ones, and the cheapest gaps that bring the map within budget. */
    public PageSet widen(MemoryMap below, PageSet dirty) {
        LayerId top = LayerId.random();
        List<Extent> extents = below.with(top, dirty).extents();
        if (extents.size() <= maxExtents) {
            return dirty;
        }
        boolean[] copied = new boolean[extents.size()];
        for (int index = 0; index < copied.length; index++) {
            copied[index] = extents.get(index).layer().equals(top);
        }
        copyCheapest(extents, copied);

        PageSet.Builder widened = new PageSet.Builder();
        for (int index = 0; index < copied.length; index++) {
            Extent extent = extents.get(index);
            // Copying an extent that joins no neighbour would save nothing.
            if (extent.layer().equals(top) || (copied[index] && copiedNeighbours(copied, index) > 0)) {
                widened.add(extent.run().start(), extent.run().end());
            }
        }
        return widened.build();
    }

    private void copyCheapest(List<Extent> extents, boolean[] copied) {
        long[] costs = new long[copied.length];
        Arrays.setAll(
                costs,
                index -> extents.get(index).run().pages()
                        * (copiedNeighbours(copied, index) > 0 ? BESIDE_DIRTY_COST_FACTOR : 1));
        List<Integer> cheapestFirst = IntStream.range(0, copied.length)
                .filter(index -> !copied[index])
                .boxed()
                .sorted(Comparator.comparingLong(index -> costs[index]))
                .toList();
        int count = extents.size();
        for (int index : cheapestFirst) {
            if (count <= maxExtents) {
                return;
            }
            copied[index] = true;
            count -= copiedNeighbours(copied, index);
        }
    }

    private static int copiedNeighbours(boolean[] copied, int index) {
        return (index > 0 && copied[index - 1] ? 1 : 0) + (index + 1 < copied.length && copied[index + 1] ? 1 : 0);
    }
}
