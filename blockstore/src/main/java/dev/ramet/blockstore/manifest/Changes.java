package dev.ramet.blockstore.manifest;

import java.io.IOException;
import java.nio.ByteBuffer;

/** How a new image differs from the one that it is built on. Any thread may ask, and only about whole blocks. */
public interface Changes {
    /** What has become of a range. */
    enum Kind {
        UNCHANGED,
        ZEROED,
        /** Anything else. */
        WRITTEN
    }

    Kind kindOf(long offset, long length);

    /** Reads the new image, changed or not. Past its size it reads as zeros. */
    void read(long offset, ByteBuffer target) throws IOException;
}
