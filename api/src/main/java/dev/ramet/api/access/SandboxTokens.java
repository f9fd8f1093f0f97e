package dev.ramet.api.access;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ramet.activities.credentials.SigningKeys;
import dev.ramet.activities.identity.SigningKey;
import java.security.MessageDigest;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Arrays;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Signs and verifies sandbox tokens. A sandbox's own reads {@code rst1_<key id>_<sandbox id>_<HMAC>}, and an issued one
 * {@code rst2_<key id>_<sandbox id>_<scopes, joined by dots>_<expiry in Unix milliseconds>_<HMAC>}.
 */
public final class SandboxTokens {
    private static final Pattern TOKEN =
            Pattern.compile("rst[12]_([a-z2-7]{22})_([a-z2-7]{22})(?:_([a-z.]{1,100})_([0-9]{1,15}))?_[0-9a-f]{64}");

    private final SigningKeys keys;
    private final InstantSource clock;

    public record Issued(String token, Instant expiresAt) {}

    public SandboxTokens(SigningKeys keys, InstantSource clock) {
        this.keys = keys;
        this.clock = clock;
    }

    public Issued issue(String tenantId, String sandboxId, Set<Scope> scopes, Duration lifetime) {
        Instant expiresAt = Instant.ofEpochMilli(clock.millis()).plus(lifetime);
        return new Issued(sign(keys.current(tenantId), sandboxId, scopes, expiresAt), expiresAt);
    }

    /**
     * Gives the {@code token} field of each sandbox that this caller is shown. A token's holder gets one with the same
     * scopes, expiry and key, and so gains nothing. A guest gets none.
     */
    public Function<String, String> shownTo(Caller caller) {
        Grant grant = caller.grant();
        if (grant == null) {
            SigningKey current = keys.current(caller.tenantId());
            return sandboxId -> sign(current, sandboxId, Scope.STANDARD, null);
        }
        SigningKey key = grant.key();
        return sandboxId -> key == null ? "" : sign(key, sandboxId, grant.scopes(), grant.expiresAt());
    }

    Caller verify(String token) {
        Matcher parts = TOKEN.matcher(token);
        if (!parts.matches()) {
            throw Refusal.unknown();
        }
        SigningKey key = keys.find(parts.group(1)).orElseThrow(Refusal::unknown);
        String sandboxId = parts.group(2);
        Set<Scope> scopes = parts.group(3) == null ? Scope.STANDARD : parseScopes(parts.group(3));
        Instant expiresAt = parts.group(4) == null ? null : Instant.ofEpochMilli(Long.parseLong(parts.group(4)));
        if (!MessageDigest.isEqual(
                token.getBytes(UTF_8), sign(key, sandboxId, scopes, expiresAt).getBytes(UTF_8))) {
            throw Refusal.unknown();
        }
        if (hasPassed(key.expiresAt())) {
            throw new Refusal(
                    "The sandbox token's signing key was rotated out. Get a new token.", key.tenantId(), sandboxId);
        }
        if (hasPassed(expiresAt)) {
            throw new Refusal(
                    "The sandbox token expired at %s. Get a new one.".formatted(expiresAt), key.tenantId(), sandboxId);
        }
        return new Caller(key.tenantId(), new Grant(sandboxId, scopes, expiresAt, key));
    }

    private boolean hasPassed(@Nullable Instant end) {
        return end != null && !clock.instant().isBefore(end);
    }

    private static Set<Scope> parseScopes(String joined) {
        return Arrays.stream(joined.split("\\.", -1))
                .map(name -> Scope.fromWireName(name).orElseThrow(Refusal::unknown))
                .collect(Collectors.toUnmodifiableSet());
    }

    private static String sign(SigningKey key, String sandboxId, Set<Scope> scopes, @Nullable Instant expiresAt) {
        if (expiresAt == null) {
            return String.join("_", "rst1", key.keyId(), sandboxId, key.sign("rst1", key.tenantId(), sandboxId));
        }
        String limits = String.join(".", Scope.wireNames(scopes)) + "_" + expiresAt.toEpochMilli();
        return String.join(
                "_", "rst2", key.keyId(), sandboxId, limits, key.sign("rst2", key.tenantId(), sandboxId, limits));
    }
}
