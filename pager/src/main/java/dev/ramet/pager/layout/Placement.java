package dev.ramet.pager.layout;

import java.util.ArrayList;
import java.util.List;

/** Guest pages that lie together in some source, from its page {@code sourcePage} on. */
public record Placement(PageRun run, long sourcePage) {
    public long sourceEnd() {
        return sourcePage + run.pages();
    }

    /** The placement of some of these pages. */
    public Placement narrowTo(PageRun part) {
        return new Placement(part, sourcePage + part.start() - run.start());
    }

    /** In parts that cross no multiple of so many pages in the source. */
    public List<Placement> cutAt(int pages) {
        List<Placement> parts = new ArrayList<>();
        for (long start = run.start(); start < run.end(); ) {
            long end = Math.min(run.end(), start + pages - (sourcePage + start - run.start()) % pages);
            parts.add(narrowTo(new PageRun(start, end)));
            start = end;
        }
        return parts;
    }
}
