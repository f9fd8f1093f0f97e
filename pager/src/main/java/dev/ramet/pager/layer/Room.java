package dev.ramet.pager.layer;

import java.io.IOException;

/** Host memory for a new layer. Until the VMM is mapped onto the layer, the host holds its pages twice. */
public interface Room {
    /** Throws if there is not that much. */
    void claim(long bytes) throws IOException;
}
