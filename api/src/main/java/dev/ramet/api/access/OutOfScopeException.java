package dev.ramet.api.access;

/** A valid sandbox token was used for something that it does not allow. */
public final class OutOfScopeException extends RuntimeException {
    OutOfScopeException() {
        super("A sandbox token allows info, commands, files and fork on its own sandbox alone. Use an API key.");
    }
}
