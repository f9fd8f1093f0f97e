package dev.ramet.blockstore;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** The bucket did not answer, or refused. Nothing is known to be lost, and the call can be repeated. */
public final class BucketUnavailableException extends IOException {
    private static final long serialVersionUID = 1;

    public BucketUnavailableException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
