package dev.ramet.activities.credentials;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ramet.activities.catalog.Database;
import dev.ramet.activities.identity.Ids;
import dev.ramet.activities.identity.Sealer;
import dev.ramet.activities.identity.SigningKey;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Each tenant's keys for sandbox tokens, sealed at rest. */
public final class SigningKeys {
    private static final Logger LOG = LoggerFactory.getLogger(SigningKeys.class);
    private static final String PURPOSE = "signing key";
    /** For this long, a token under an expired key is refused with the reason. */
    private static final Duration EXPIRED_RETENTION = Duration.ofDays(7);

    private final Database database;
    private final Sealer sealer;
    private final InstantSource clock;

    public record Rotation(String keyId, Instant olderKeysExpireAt) {}

    private record Row(
            String keyId,
            String tenantId,
            String secret,
            @Nullable Instant expiresAt) {}

    /** Seals whatever secrets an earlier release left in the clear. */
    public SigningKeys(Database database, Sealer sealer, InstantSource clock) {
        this.database = database;
        this.sealer = sealer;
        this.clock = clock;
        for (Row plain : select("NOT sealed")) {
            database.update(
                    "UPDATE signing_keys SET secret = ?, sealed = TRUE WHERE key_id = ? AND NOT sealed",
                    sealer.seal(plain.secret().getBytes(UTF_8), PURPOSE, plain.tenantId(), plain.keyId()),
                    plain.keyId());
        }
        if (select("expires_at_millis IS NULL").stream()
                .anyMatch(row -> open(row).isEmpty())) {
            LOG.warn("The secrets key is not the one that sealed some of the catalog. Earlier sandbox tokens and"
                    + " secrets will not work until that key is restored.");
        }
    }

    /** The key that signs the tenant's tokens now. One is made if there is none, or none that can be opened. */
    public SigningKey current(String tenantId) {
        return findCurrent(tenantId)
                .orElseGet(() -> database.write(() -> findCurrent(tenantId).orElseGet(() -> add(tenantId))));
    }

    /** The current key, and those whose grace has yet to end. */
    public List<SigningKey> inForce(String tenantId) {
        return select(
                        "tenant_id = ? AND (expires_at_millis IS NULL OR expires_at_millis > ?)",
                        tenantId,
                        clock.millis())
                .stream()
                .flatMap(row -> open(row).stream())
                .toList();
    }

    /** Expired or not. */
    public Optional<SigningKey> find(String keyId) {
        return select("key_id = ?", keyId).stream().findFirst().flatMap(this::open);
    }

    /** The grace can shorten that of an earlier rotation, but never lengthens it. */
    public Rotation rotate(String tenantId, Duration grace) {
        long endMillis = clock.millis() + grace.toMillis();
        return database.write(() -> {
            database.update("""
                    UPDATE signing_keys SET expires_at_millis = ?
                    WHERE tenant_id = ? AND (expires_at_millis IS NULL OR expires_at_millis > ?)
                    """, endMillis, tenantId, endMillis);
            return new Rotation(add(tenantId).keyId(), Instant.ofEpochMilli(endMillis));
        });
    }

    public void prune() {
        database.update(
                "DELETE FROM signing_keys WHERE expires_at_millis < ?", clock.millis() - EXPIRED_RETENTION.toMillis());
    }

    private Optional<SigningKey> findCurrent(String tenantId) {
        return select("tenant_id = ? AND expires_at_millis IS NULL ORDER BY created_at_millis DESC", tenantId).stream()
                .flatMap(row -> open(row).stream())
                .findFirst();
    }

    private SigningKey add(String tenantId) {
        SigningKey key = new SigningKey(Ids.newSigningKey(), tenantId, Ids.newSecret(), null);
        database.update(
                "INSERT INTO signing_keys (key_id, tenant_id, secret, sealed, created_at_millis) VALUES (?, ?, ?, TRUE, ?)",
                key.keyId(),
                tenantId,
                sealer.seal(key.secret().getBytes(UTF_8), PURPOSE, tenantId, key.keyId()),
                clock.millis());
        return key;
    }

    private Optional<SigningKey> open(Row row) {
        try {
            String secret = new String(sealer.open(row.secret(), PURPOSE, row.tenantId(), row.keyId()), UTF_8);
            return Optional.of(new SigningKey(row.keyId(), row.tenantId(), secret, row.expiresAt()));
        } catch (Sealer.BrokenSealException _) {
            return Optional.empty();
        }
    }

    private List<Row> select(String condition, Object... parameters) {
        return database.sql("SELECT * FROM signing_keys WHERE " + condition, parameters)
                .query((row, _) -> new Row(
                        row.getString("key_id"),
                        row.getString("tenant_id"),
                        row.getString("secret"),
                        row.getObject("expires_at_millis") instanceof Number millis
                                ? Instant.ofEpochMilli(millis.longValue())
                                : null))
                .list();
    }
}
