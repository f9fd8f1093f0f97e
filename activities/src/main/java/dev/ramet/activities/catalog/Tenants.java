package dev.ramet.activities.catalog;

import static java.util.Objects.requireNonNullElse;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.identity.Ids;
import dev.ramet.workflows.ProblemCode;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Tenants, and whose each API key is. */
public final class Tenants {
    public static final String DEFAULT = "default";

    private final Database database;
    private final InstantSource clock;

    public record RateLimit(double requestsPerSecond, int burst) {}

    public record Tenant(String tenantId, @Nullable RateLimit rateLimit, Instant createdAt) {}

    Tenants(Database database, InstantSource clock) {
        this.database = database;
        this.clock = clock;
    }

    /** A key's public name. It is a part of the digest, which gives nothing of the key away. */
    public static String idOfApiKey(String apiKey) {
        return "ak" + Ids.digest(apiKey).substring(0, 20);
    }

    /** Returns false if the tenant was there already. */
    public boolean add(String tenantId) {
        return database.update(
                        "INSERT INTO tenants (tenant_id, created_at_millis) VALUES (?, ?) ON CONFLICT DO NOTHING",
                        tenantId,
                        clock.millis())
                == 1;
    }

    /**
     * Adds the tenant if it is new, and stores the key's digest in place of any live key of that name. A key that is
     * known changes nothing, so a revoked one stays revoked.
     */
    public void registerApiKey(String tenantId, String name, String apiKey) {
        String digest = Ids.digest(apiKey);
        database.write(() -> {
            if (database.sql("SELECT 1 FROM api_keys WHERE key_digest = ?", digest)
                    .query(Integer.class)
                    .optional()
                    .isPresent()) {
                return 0;
            }
            add(tenantId);
            database.update(
                    "DELETE FROM api_keys WHERE tenant_id = ? AND name = ? AND revoked_at_millis IS NULL",
                    tenantId,
                    name);
            return database.update(
                    "INSERT INTO api_keys (key_digest, key_id, tenant_id, name, created_at_millis) VALUES (?, ?, ?, ?, ?)",
                    digest,
                    idOfApiKey(apiKey),
                    tenantId,
                    name,
                    clock.millis());
        });
    }

    /** Empty for a revoked key too. */
    public Optional<String> ownerOfApiKey(String apiKey) {
        return database.sql(
                        "SELECT tenant_id FROM api_keys WHERE key_digest = ? AND revoked_at_millis IS NULL",
                        Ids.digest(apiKey))
                .query(String.class)
                .optional();
    }

    public boolean exists(String tenantId) {
        return find(tenantId).isPresent();
    }

    public Tenant get(String tenantId) {
        return find(tenantId)
                .orElseThrow(() -> new ProblemException(
                        ProblemCode.NOT_FOUND, "There is no tenant %s.".formatted(ProblemException.quote(tenantId))));
    }

    /** Oldest first. */
    public List<Tenant> list(@Nullable Position after, int limit) {
        Position start = requireNonNullElse(after, new Position(-1, ""));
        return database.sql("""
                        SELECT * FROM tenants WHERE (created_at_millis, tenant_id) > (?, ?)
                        ORDER BY created_at_millis, tenant_id LIMIT ?
                        """, start.createdAtMillis(), start.id(), limit)
                .query((row, _) -> tenant(row))
                .list();
    }

    public void setRateLimit(String tenantId, @Nullable RateLimit limit) {
        database.update(
                "UPDATE tenants SET requests_per_second = ?, burst = ? WHERE tenant_id = ?",
                limit == null ? null : limit.requestsPerSecond(),
                limit == null ? null : limit.burst(),
                tenantId);
    }

    private Optional<Tenant> find(String tenantId) {
        return database.sql("SELECT * FROM tenants WHERE tenant_id = ?", tenantId)
                .query((row, _) -> tenant(row))
                .optional();
    }

    private static Tenant tenant(ResultSet row) throws SQLException {
        RateLimit limit = new RateLimit(row.getDouble("requests_per_second"), row.getInt("burst"));
        boolean unlimited = row.wasNull();
        return new Tenant(
                row.getString("tenant_id"),
                unlimited ? null : limit,
                Instant.ofEpochMilli(row.getLong("created_at_millis")));
    }
}
