package dev.ramet.pager;

import dev.ramet.pager.layout.LayerId;
import dev.ramet.pager.layout.MemoryMap;
import dev.ramet.pager.layout.PageSet;
import dev.ramet.pager.process.DirtyPages;
import java.io.IOException;
import java.util.Map;

/**
 * Where each page of one guest is. No page is in two of the sets, and one that is in none was never written.
 *
 * <p>The guest runs on while this is read, so a capture at the same time can show a page in its earlier state.
 *
 * @param shared the pages that it reads from layers in the host's RAM
 * @param written those that it has written since its last capture
 * @param absent those that it would read from a layer, and that only the store holds
 */
public record PageStates(MemoryMap map, PageSet shared, PageSet written, PageSet absent) {
    public static PageStates of(GuestMemory memory) throws IOException {
        return of(
                memory.stack().map(),
                DirtyPages.of(memory.ram()),
                memory.stack().residency().absent());
    }

    /** A written page hides its layer's, wherever that is. */
    public static PageStates of(MemoryMap map, PageSet written, PageSet absentFromLayers) {
        PageSet fromLayers = map.written().minus(written);
        return new PageStates(map, fromLayers.minus(absentFromLayers), written, fromLayers.intersect(absentFromLayers));
    }

    /** Two guests that have a page under the same layer read the same physical page. */
    public Map<LayerId, PageSet> sharedByLayer() {
        return map.pagesByLayer(shared);
    }
}
