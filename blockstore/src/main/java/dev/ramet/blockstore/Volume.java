package dev.ramet.blockstore;

import dev.ramet.blockstore.overlay.Content;
import java.io.IOException;
import java.util.function.UnaryOperator;

/** A disk or an image. It holds one reference to its content. */
interface Volume {
    /** Its base and its chain as they were lately, without waiting. This is not retained, so it must not be read. */
    Content outline();

    /**
     * Changes how its bytes are held, and frees what it then no longer needs.
     *
     * @param change gives content with the same bytes, or its argument to do nothing
     */
    void reshape(UnaryOperator<Content> change) throws IOException;

    /** Refuses further use, with this reason, and returns the content as it last was. */
    Content retire(String reason);

    static IOException retired(String kind, String id, String reason) {
        return new IOException(kind + " " + id + " cannot be used: " + reason);
    }
}
