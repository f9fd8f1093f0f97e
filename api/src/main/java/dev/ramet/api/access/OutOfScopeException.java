package dev.ramet.api.access;

/** A valid credential was used for something that it does not allow. */
public final class OutOfScopeException extends RuntimeException {
    OutOfScopeException() {
        this("A sandbox token allows at most info, commands, files and fork on its own sandbox alone. Use an API key.");
    }

    public OutOfScopeException(String detail) {
        super(detail);
    }
}
