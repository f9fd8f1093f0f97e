package dev.ramet.api.access;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.MessageDigest;
import org.jspecify.annotations.Nullable;

/** Knows the operator's key, which opens the routes under /v1/admin and no others. */
public final class Operator {
    private final @Nullable String key;

    /** Without a key, nobody is the operator. */
    public Operator(@Nullable String key) {
        this.key = key;
    }

    public boolean holds(String credential) {
        return key != null && MessageDigest.isEqual(credential.getBytes(UTF_8), key.getBytes(UTF_8));
    }

    public OutOfScopeException refusalOfOthers() {
        return new OutOfScopeException(
                key == null
                        ? "This server has no operator's key. Start api with --ramet.operator-key-file."
                        : "This route takes only the operator's key, which 'ramet-server admin' uses.");
    }
}
