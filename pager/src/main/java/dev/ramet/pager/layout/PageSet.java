package dev.ramet.pager.layout;

import java.util.ArrayList;
import java.util.List;

/** A set of guest pages, as ascending runs that do not touch. */
public final class PageSet {
    public static final PageSet EMPTY = new Builder().build();

    private final List<PageRun> runs;

    private PageSet(List<PageRun> runs) {
        this.runs = List.copyOf(runs);
    }

    public List<PageRun> runs() {
        return runs;
    }

    public long lengthBytes() {
        return runs.stream().mapToLong(PageRun::lengthBytes).sum();
    }

    public PageSet minus(PageSet other) {
        Builder rest = new Builder();
        int next = 0;
        for (PageRun run : runs) {
            long start = run.start();
            while (next < other.runs.size() && other.runs.get(next).start() < run.end()) {
                PageRun removed = other.runs.get(next);
                rest.add(start, removed.start());
                start = Math.max(start, removed.end());
                if (removed.end() > run.end()) {
                    break;
                }
                next++;
            }
            rest.add(start, run.end());
        }
        return rest.build();
    }

    /** Takes ranges in ascending order, and joins those that touch. */
    public static final class Builder {
        private final List<PageRun> runs = new ArrayList<>();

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
