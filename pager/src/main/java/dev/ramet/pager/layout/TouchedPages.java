package dev.ramet.pager.layout;

import java.util.NavigableSet;
import java.util.TreeSet;

/** The first chunks of pages that something touched, up to a limit. It is thread-safe. */
public final class TouchedPages {
    private final long mostChunks;
    private final NavigableSet<Long> chunks = new TreeSet<>();

    public TouchedPages(long mostBytes) {
        this.mostChunks = mostBytes / PageRun.PAGE_BYTES / PageRun.CHUNK_PAGES;
    }

    public synchronized void add(PageRun run) {
        for (long chunk = run.start() / PageRun.CHUNK_PAGES;
                chunk * PageRun.CHUNK_PAGES < run.end() && chunks.size() < mostChunks;
                chunk++) {
            chunks.add(chunk);
        }
    }

    public synchronized PageSet pages() {
        PageSet.Builder pages = new PageSet.Builder();
        chunks.forEach(chunk -> pages.add(chunk * PageRun.CHUNK_PAGES, (chunk + 1) * PageRun.CHUNK_PAGES));
        return pages.build();
    }
}
