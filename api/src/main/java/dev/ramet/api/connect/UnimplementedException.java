package dev.ramet.api.connect;

/** The request needs a method or a compression that this server lacks. */
final class UnimplementedException extends RuntimeException {
    UnimplementedException(String detail) {
        super(detail, null, false, false);
    }
}
