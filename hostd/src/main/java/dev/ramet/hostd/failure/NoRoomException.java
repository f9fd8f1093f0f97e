package dev.ramet.hostd.failure;

import java.io.IOException;

/** The host lacks the memory or the disk space for a step. */
public final class NoRoomException extends IOException {
    public NoRoomException(String message) {
        super(message);
    }
}
