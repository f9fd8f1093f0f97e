package dev.ramet.blockstore;

import java.io.IOException;

/** The host's file system had no room. Earlier writes are intact, and the call can be repeated. */
public final class StorageFullException extends IOException {
    private static final long serialVersionUID = 1;

    public StorageFullException(String message, IOException cause) {
        super(message, cause);
    }
}
