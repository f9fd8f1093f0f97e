package dev.ramet.blockstore;

import java.io.IOException;

/** A chunk, manifest, overlay or record is missing or corrupt. Repeating the call does not help. */
public final class DamagedDataException extends IOException {
    private static final long serialVersionUID = 1;

    public DamagedDataException(String message) {
        super(message);
    }

    public DamagedDataException(String message, Throwable cause) {
        super(message, cause);
    }
}
