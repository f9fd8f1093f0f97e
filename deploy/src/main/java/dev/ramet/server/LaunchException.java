package dev.ramet.server;

/** A failure whose message is all that the operator needs: the cause, and what to do. */
final class LaunchException extends RuntimeException {
    private static final long serialVersionUID = 1;

    LaunchException(String message) {
        super(message);
    }
}
