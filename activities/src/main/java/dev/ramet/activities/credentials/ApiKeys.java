package dev.ramet.activities.credentials;

import static java.util.Objects.requireNonNullElse;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.catalog.Catalog;
import dev.ramet.activities.catalog.Database;
import dev.ramet.activities.catalog.Position;
import dev.ramet.activities.catalog.Tenants;
import dev.ramet.activities.identity.Ids;
import dev.ramet.workflows.ProblemCode;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Makes, lists and revokes API keys. */
public final class ApiKeys {
    private static final int KEY_HEX_DIGITS = 48;

    private final Database database;
    private final Tenants tenants;
    private final InstantSource clock;

    public record Key(
            String keyId,
            String tenantId,
            String name,
            Instant createdAt,
            @Nullable Instant revokedAt) {}

    public ApiKeys(Catalog catalog, InstantSource clock) {
        this.database = catalog.database();
        this.tenants = catalog.tenants();
        this.clock = clock;
    }

    /** Returns the key itself, which is stored nowhere. */
    public String create(String tenantId, String name) {
        String apiKey = "ramet_" + Ids.newSecret().substring(0, KEY_HEX_DIGITS);
        return database.write(() -> {
            if (!select("tenant_id = ? AND name = ? AND revoked_at_millis IS NULL", tenantId, name)
                    .isEmpty()) {
                throw new ProblemException(
                        ProblemCode.CONFLICT,
                        "Tenant %s has a key named %s. Revoke that, or choose another name."
                                .formatted(tenantId, ProblemException.quote(name)));
            }
            tenants.registerApiKey(tenantId, name, apiKey);
            return apiKey;
        });
    }

    /** Revoked or not. */
    public Optional<Key> find(String apiKey) {
        return select("key_digest = ?", Ids.digest(apiKey)).stream().findFirst();
    }

    /** Oldest first. */
    public List<Key> list(String tenantId, @Nullable Position after, int limit) {
        Position start = requireNonNullElse(after, new Position(-1, ""));
        return select(
                "tenant_id = ? AND (created_at_millis, key_id) > (?, ?) ORDER BY created_at_millis, key_id LIMIT ?",
                tenantId,
                start.createdAtMillis(),
                start.id(),
                limit);
    }

    public void revoke(String tenantId, String keyId) {
        int found = database.update(
                "UPDATE api_keys SET revoked_at_millis = COALESCE(revoked_at_millis, ?) WHERE tenant_id = ? AND key_id = ?",
                clock.millis(),
                tenantId,
                keyId);
        if (found == 0) {
            // What was given is not repeated, as it may be the key itself.
            throw new ProblemException(
                    ProblemCode.NOT_FOUND,
                    "Tenant %s has no key with that id. The list of its keys has their ids.".formatted(tenantId));
        }
    }

    private List<Key> select(String condition, Object... parameters) {
        return database.sql("SELECT * FROM api_keys WHERE " + condition, parameters)
                .query((row, _) -> new Key(
                        row.getString("key_id"),
                        row.getString("tenant_id"),
                        row.getString("name"),
                        Instant.ofEpochMilli(row.getLong("created_at_millis")),
                        row.getObject("revoked_at_millis") instanceof Number millis
                                ? Instant.ofEpochMilli(millis.longValue())
                                : null))
                .list();
    }
}
