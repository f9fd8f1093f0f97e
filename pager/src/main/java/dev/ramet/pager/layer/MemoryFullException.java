package dev.ramet.pager.layer;

import java.io.IOException;

/** The host has no memory for a page that is to be put back in its layer. */
public final class MemoryFullException extends IOException {
    public MemoryFullException(IOException cause) {
        super("the host has no memory for a layer's pages", cause);
    }
}
