package dev.ramet.api.access;

import dev.ramet.activities.identity.SigningKey;
import java.time.Instant;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What a sandbox token allows.
 *
 * @param expiresAt null for a sandbox's own token, which lasts as long as its key
 * @param key the one that signed it; null for a call that hostd relays from the guest
 */
public record Grant(
        String sandboxId,
        Set<Scope> scopes,
        @Nullable Instant expiresAt,
        @Nullable SigningKey key) {}
