package dev.ramet.pager.layout;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/**
 * Bounds the layers of a map, by copying what is still visible of some into the new one.
 *
 * <p>It takes several of about one size, so a page that is copied lands in a layer several times as large, and is
 * copied only a few times in all. Taking just the smallest would copy one growing layer at every capture.
 */
public record LayerBudget(int maxLayers) {
    public static final LayerBudget DEFAULT = new LayerBudget(64);

    /** Layers are of about one size if the largest is under this many times the smallest. */
    private static final int SIZE_RATIO = 8;

    private static final int FEWEST_ABSORBED = 8;

    /** Bounds one pause. */
    private static final int MOST_ABSORBED = 16;

    public LayerBudget {
        if (maxLayers < 1) {
            throw new IllegalArgumentException("a map needs room for its newest layer");
        }
    }

    /** The pages that a new layer must hold: the dirty ones, and the rest of each layer that has to go. */
    public PageSet widen(MemoryMap below, PageSet dirty) {
        if (below.layers().size() < maxLayers) {
            return dirty;
        }
        List<PageSet> remainders =
                new ArrayList<>(below.with(LayerId.ZEROS, dirty).pagesByLayer().values());
        remainders.sort(Comparator.comparingLong(PageSet::pages)
                .thenComparingLong(pages -> pages.runs().getFirst().start()));
        PageSet widened = dirty;
        while (remainders.size() >= maxLayers) {
            List<PageSet> absorbed = smallestGroup(remainders);
            widened = absorbed.stream().reduce(widened, PageSet::plus);
            absorbed.clear();
        }
        return widened;
    }

    /** A view of part of the list. */
    private static List<PageSet> smallestGroup(List<PageSet> ascending) {
        for (int first = 0; first + FEWEST_ABSORBED <= ascending.size(); first++) {
            long limit = ascending.get(first).pages() * SIZE_RATIO;
            int end = first;
            while (end < Math.min(ascending.size(), first + MOST_ABSORBED)
                    && ascending.get(end).pages() < limit) {
                end++;
            }
            if (end - first >= FEWEST_ABSORBED) {
                return ascending.subList(first, end);
            }
        }
        return ascending.subList(0, 1);
    }
}
