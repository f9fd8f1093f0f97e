package dev.ramet.pager.layer;

import java.io.IOException;
import java.nio.ByteBuffer;

/** Takes whole pages, from several threads at once. */
public interface PageSink {
    /** The buffer is direct, and is the caller's again on return. */
    void write(long offsetBytes, ByteBuffer pages) throws IOException;
}
