package dev.ramet.pager.layout;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A set of guest pages, as ascending runs that do not touch. */
public final class PageSet {
    public static final PageSet EMPTY = new Builder().build();

    private final List<PageRun> runs;
    private final long pages;

    private PageSet(List<PageRun> runs) {
        this.runs = List.copyOf(runs);
        this.pages = runs.stream().mapToLong(PageRun::pages).sum();
    }

    public static PageSet of(PageRun run) {
        return new PageSet(List.of(run));
    }

    public List<PageRun> runs() {
        return runs;
    }

    public boolean isEmpty() {
        return runs.isEmpty();
    }

    public long pages() {
        return pages;
    }

    public long lengthBytes() {
        return pages * PageRun.PAGE_BYTES;
    }

    public PageSet plus(PageSet other) {
        if (isEmpty() || other.isEmpty()) {
            return isEmpty() ? other : this;
        }
        Builder both = new Builder();
        int next = 0;
        for (PageRun run : runs) {
            while (next < other.runs.size() && other.runs.get(next).start() < run.start()) {
                both.add(other.runs.get(next++));
            }
            both.add(run);
        }
        other.runs.subList(next, other.runs.size()).forEach(both::add);
        return both.build();
    }

    /** Costs little if this set is small, however large the other is. */
    public PageSet minus(PageSet other) {
        Builder rest = new Builder();
        for (PageRun run : runs) {
            long start = run.start();
            for (PageRun removed : other.within(run)) {
                rest.add(start, removed.start());
                start = removed.end();
            }
            rest.add(start, run.end());
        }
        return rest.build();
    }

    /** Costs little if this set is small, however large the other is. */
    public PageSet intersect(PageSet other) {
        Builder common = new Builder();
        runs.forEach(run -> other.within(run).forEach(common::add));
        return common.build();
    }

    /** In ascending parts of about so many pages. A run is cut only at a multiple of the alignment. */
    public List<PageSet> slices(long slicePages, int alignment) {
        List<PageSet> slices = new ArrayList<>();
        Builder slice = new Builder();
        long left = slicePages;
        for (PageRun run : runs) {
            for (long start = run.start(); start < run.end(); ) {
                long end = Math.min(run.end(), Math.ceilDiv(start + left, alignment) * alignment);
                slice.add(start, end);
                left -= end - start;
                start = end;
                if (left <= 0) {
                    slices.add(slice.build());
                    slice = new Builder();
                    left = slicePages;
                }
            }
        }
        if (left < slicePages) {
            slices.add(slice.build());
        }
        return slices;
    }

    /** The parts of this set's runs that lie inside the bounds. */
    public List<PageRun> within(PageRun bounds) {
        List<PageRun> inside = new ArrayList<>();
        for (int index = firstEndingAfter(bounds.start());
                index < runs.size() && runs.get(index).start() < bounds.end();
                index++) {
            PageRun run = runs.get(index);
            inside.add(new PageRun(Math.max(run.start(), bounds.start()), Math.min(run.end(), bounds.end())));
        }
        return inside;
    }

    private int firstEndingAfter(long page) {
        int low = 0;
        int high = runs.size();
        while (low < high) {
            int middle = (low + high) >>> 1;
            if (runs.get(middle).end() <= page) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return low;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof PageSet set && pages == set.pages && runs.equals(set.runs);
    }

    @Override
    public int hashCode() {
        return runs.hashCode();
    }

    @Override
    public String toString() {
        return runs.toString();
    }

    /** Takes ranges in ascending order, and joins those that touch. */
    public static final class Builder {
        private final List<PageRun> runs = new ArrayList<>();

        public void add(PageRun run) {
            add(run.start(), run.end());
        }

        /** Adds nothing unless {@code end} is after {@code start}. */
        public void add(long start, long end) {
            if (end <= start) {
                return;
            }
            if (runs.isEmpty() || runs.getLast().end() < start) {
                runs.add(new PageRun(start, end));
                return;
            }
            PageRun last = runs.getLast();
            if (start < last.start()) {
                throw new IllegalArgumentException("page " + start + " comes after " + last);
            }
            runs.set(runs.size() - 1, new PageRun(last.start(), Math.max(last.end(), end)));
        }

        public PageSet build() {
            return new PageSet(runs);
        }
    }
}
