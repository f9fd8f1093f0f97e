package dev.ramet.pager.layout;

import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Bounds the extents of a map. Each one is a mapping that every restore pays for, and a guest that dirtied alternate
 * pages would otherwise take its VMM past {@code vm.max_map_count}.
 */
public record ExtentBudget(int maxExtents) {
    public static final ExtentBudget DEFAULT = new ExtentBudget(4096);

    public ExtentBudget {
        if (maxExtents < 1) {
            throw new IllegalArgumentException("a map needs at least one extent");
        }
    }

    /** The pages that a new layer must hold: the dirty ones, and the smallest gaps that bring the map within budget. */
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
        copySmallest(extents, copied);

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

    private void copySmallest(List<Extent> extents, boolean[] copied) {
        List<Integer> smallestFirst = IntStream.range(0, copied.length)
                .filter(index -> !copied[index])
                .boxed()
                .sorted(Comparator.comparingLong(
                        index -> extents.get(index).run().pages()))
                .toList();
        int count = extents.size();
        for (int index : smallestFirst) {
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
