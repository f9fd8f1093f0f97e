package dev.ramet.pager.layout;

import static java.util.stream.Collectors.toUnmodifiableMap;
import static java.util.stream.Collectors.toUnmodifiableSet;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * A stack of layers, flattened: for every guest page, the newest layer that holds it. The extents ascend and cover
 * all of guest memory, so their number is the number of mappings that a VMM needs.
 */
public record MemoryMap(List<Extent> extents) {
    public MemoryMap {
        extents = List.copyOf(extents);
        if (extents.isEmpty()) {
            throw new IllegalArgumentException("a memory map needs an extent");
        }
        long covered = 0;
        for (Extent extent : extents) {
            if (extent.run().start() != covered) {
                throw new IllegalArgumentException(extent + " does not start at page " + covered);
            }
            covered = extent.run().end();
        }
    }

    public static MemoryMap zeros(long sizeBytes) {
        return new MemoryMap(List.of(new Extent(new PageRun(0, sizeBytes / PageRun.PAGE_BYTES), LayerId.ZEROS)));
    }

    public PageRun whole() {
        return new PageRun(0, extents.getLast().run().end());
    }

    /** This map with a new layer, which holds the given pages, on top. */
    public MemoryMap with(LayerId layer, PageSet pages) {
        List<Extent> merged = new ArrayList<>();
        int below = 0;
        long covered = 0;
        for (PageRun run : pages.runs()) {
            if (run.end() > whole().end()) {
                throw new IllegalArgumentException(run + " lies beyond " + whole());
            }
            below = copyVisible(below, covered, run.start(), merged);
            merged.add(new Extent(run, layer));
            covered = run.end();
        }
        copyVisible(below, covered, whole().end(), merged);
        return new MemoryMap(merged);
    }

    /** The layers that can be seen. */
    public Set<LayerId> layers() {
        return extents.stream()
                .map(Extent::layer)
                .filter(layer -> !layer.equals(LayerId.ZEROS))
                .collect(toUnmodifiableSet());
    }

    /** The pages that are read from each layer that can be seen. */
    public Map<LayerId, PageSet> pagesByLayer() {
        return byLayer(extents);
    }

    /** Those of these pages that are read from each layer. */
    public Map<LayerId, PageSet> pagesByLayer(PageSet pages) {
        return byLayer(extentsOn(pages));
    }

    private static Map<LayerId, PageSet> byLayer(List<Extent> extents) {
        Map<LayerId, PageSet.Builder> builders = new HashMap<>();
        for (Extent extent : extents) {
            builders.computeIfAbsent(extent.layer(), _ -> new PageSet.Builder()).add(extent.run());
        }
        builders.remove(LayerId.ZEROS);
        return builders.entrySet().stream()
                .collect(toUnmodifiableMap(
                        Map.Entry::getKey, entry -> entry.getValue().build()));
    }

    /** The parts of the extents that lie on these pages. */
    public List<Extent> extentsOn(PageSet pages) {
        List<Extent> parts = new ArrayList<>();
        int index = 0;
        for (PageRun run : pages.runs()) {
            index = copyVisible(index, run.start(), run.end(), parts);
        }
        return parts;
    }

    /** The pages that some layer holds. */
    public PageSet written() {
        PageSet.Builder written = new PageSet.Builder();
        for (Extent extent : extents) {
            if (!extent.layer().equals(LayerId.ZEROS)) {
                written.add(extent.run().start(), extent.run().end());
            }
        }
        return written.build();
    }

    /** Copies the extents' parts between two pages, searching from one index; returns where to search next. */
    private int copyVisible(int fromIndex, long start, long end, List<Extent> into) {
        int index = fromIndex;
        long page = start;
        while (page < end) {
            while (extents.get(index).run().end() <= page) {
                index++;
            }
            Extent extent = extents.get(index);
            long stop = Math.min(extent.run().end(), end);
            into.add(new Extent(new PageRun(page, stop), extent.layer()));
            page = stop;
        }
        return index;
    }
}
