package dev.ramet.blockstore;

import dev.ramet.blockstore.overlay.Content;
import java.io.IOException;

/** A disk or an image. It holds one reference to its content. */
interface Volume {
    /** Refuses further use, with this reason, and returns the content as it last was. */
    Content retire(String reason);

    static IOException retired(String kind, String id, String reason) {
        return new IOException(kind + " " + id + " cannot be used: " + reason);
    }
}
