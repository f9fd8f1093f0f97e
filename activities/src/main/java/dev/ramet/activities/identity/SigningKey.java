package dev.ramet.activities.identity;

import java.time.Instant;
import org.apache.commons.codec.digest.HmacAlgorithms;
import org.apache.commons.codec.digest.HmacUtils;
import org.jspecify.annotations.Nullable;

/**
 * Signs one tenant's sandbox tokens.
 *
 * @param expiresAt when its tokens stop working; null until it is rotated out
 */
public record SigningKey(
        String keyId,
        String tenantId,
        String secret,
        @Nullable Instant expiresAt) {
    /** HMAC-SHA256 in hex. */
    public String sign(String... parts) {
        return new HmacUtils(HmacAlgorithms.HMAC_SHA_256, secret).hmacHex(Ids.digest(parts));
    }

    @Override
    public String toString() {
        return keyId;
    }
}
