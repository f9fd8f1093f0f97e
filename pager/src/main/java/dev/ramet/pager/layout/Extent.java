package dev.ramet.pager.layout;

/** Pages that read from one layer. A page has the same offset in its layer's file as in guest memory. */
public record Extent(PageRun run, LayerId layer) {}
