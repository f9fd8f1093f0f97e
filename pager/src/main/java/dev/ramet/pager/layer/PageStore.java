package dev.ramet.pager.layer;

import dev.ramet.pager.layout.LayerId;
import dev.ramet.pager.layout.PageSet;
import java.io.IOException;

/** Where the pages are that a layer's file lacks. */
public interface PageStore {
    /** Gives the sink every one of the pages, or throws. */
    void read(LayerId layer, PageSet pages, PageSink sink) throws IOException;

    /** Whether a read may have to wait for a bucket. */
    default boolean hasBucket() {
        return false;
    }
}
