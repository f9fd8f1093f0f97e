package dev.ramet.hostd.insight;

import dev.ramet.pager.PageStates;
import dev.ramet.pager.layout.LayerId;
import dev.ramet.pager.layout.PageSet;
import java.util.HashMap;
import java.util.Map;

/** Adds up the pages in RAM that guests see, with and without counting a shared one again. */
final class MemoryTally {
    private final Map<LayerId, PageSet> seen = new HashMap<>();
    private long writtenBytes;
    private long sharedBytes;

    void add(PageStates guest) {
        writtenBytes += guest.written().lengthBytes();
        sharedBytes += guest.shared().lengthBytes();
        guest.sharedByLayer().forEach((layer, pages) -> seen.merge(layer, pages, PageSet::plus));
    }

    long unsharedBytes() {
        return writtenBytes + sharedBytes;
    }

    long actualBytes() {
        return writtenBytes
                + seen.values().stream().mapToLong(PageSet::lengthBytes).sum();
    }
}
