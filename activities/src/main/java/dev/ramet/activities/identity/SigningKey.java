package dev.ramet.activities.identity;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.MessageDigest;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.codec.digest.HmacAlgorithms;
import org.apache.commons.codec.digest.HmacUtils;

/** Signs one tenant's sandbox tokens, which read {@code rst1_<key id>_<sandbox id>_<HMAC-SHA256 in hex>}. */
public record SigningKey(String keyId, String tenantId, String secret) {
    private static final Pattern TOKEN = Pattern.compile("rst1_([a-z2-7]{22})_([a-z2-7]{22})_[0-9a-f]{64}");

    /** What a token says of itself, before it is verified. */
    public record Claim(String keyId, String sandboxId) {}

    public static Optional<Claim> claimOf(String token) {
        Matcher parts = TOKEN.matcher(token);
        return parts.matches() ? Optional.of(new Claim(parts.group(1), parts.group(2))) : Optional.empty();
    }

    public String tokenFor(String sandboxId) {
        String signature =
                new HmacUtils(HmacAlgorithms.HMAC_SHA_256, secret).hmacHex(Ids.digest("rst1", tenantId, sandboxId));
        return String.join("_", "rst1", keyId, sandboxId, signature);
    }

    public boolean signed(String token, String sandboxId) {
        return MessageDigest.isEqual(token.getBytes(UTF_8), tokenFor(sandboxId).getBytes(UTF_8));
    }

    @Override
    public String toString() {
        return keyId;
    }
}
