package dev.ramet.activities.identity;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.MessageDigest;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The tokens that hostd adds to a guest's calls: {@code rrt1_<sandbox id>_<HMAC-SHA256 in hex>_<tenant id>}. Only hostd
 * ever holds one, so they do not depend on the tenant's signing key, and a rotation cuts off no guest.
 */
public final class RelayTokens {
    private static final Pattern TOKEN = Pattern.compile("rrt1_([a-z2-7]{22})_[0-9a-f]{64}_(.+)");

    private final Sealer sealer;

    public record Holder(String tenantId, String sandboxId) {}

    public RelayTokens(Sealer sealer) {
        this.sealer = sealer;
    }

    public String tokenFor(String tenantId, String sandboxId) {
        return String.join("_", "rrt1", sandboxId, sealer.sign("rrt1", tenantId, sandboxId), tenantId);
    }

    public Optional<Holder> verify(String token) {
        Matcher parts = TOKEN.matcher(token);
        return parts.matches()
                        && MessageDigest.isEqual(
                                token.getBytes(UTF_8),
                                tokenFor(parts.group(2), parts.group(1)).getBytes(UTF_8))
                ? Optional.of(new Holder(parts.group(2), parts.group(1)))
                : Optional.empty();
    }
}
