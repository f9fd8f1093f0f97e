package dev.ramet.blockstore.file;

import java.io.IOException;

/** Work that has no result, and may fail. */
public interface Task {
    void run() throws IOException;
}
