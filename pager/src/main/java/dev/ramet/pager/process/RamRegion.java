package dev.ramet.pager.process;

import dev.ramet.pager.layout.PageRun;

/** A stretch of guest memory and the address at which a VMM has it. Regions lie end to end in guest memory. */
public record RamRegion(PageRun run, long address) {
    public long addressOf(long page) {
        return address + (page - run.start()) * PageRun.PAGE_BYTES;
    }

    public long pageAt(long someAddress) {
        return run.start() + (someAddress - address) / PageRun.PAGE_BYTES;
    }

    public long endAddress() {
        return addressOf(run.end());
    }
}
