package dev.ramet.hostd.failure;

import java.io.IOException;

/** This host cannot continue a VM from its saved memory and device state. */
public final class IncompatibleException extends IOException {
    public IncompatibleException(String message) {
        super(message);
    }

    public IncompatibleException(String message, IOException cause) {
        super(message, cause);
    }
}
