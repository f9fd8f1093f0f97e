package dev.ramet.activities.catalog;

import dev.ramet.activities.identity.Ids;
import dev.ramet.activities.identity.SigningKey;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.InstantSource;
import java.util.Optional;

/** Tenants and their credentials. */
public final class Tenants {
    public static final String DEFAULT = "default";

    private final Database database;
    private final InstantSource clock;

    Tenants(Database database, InstantSource clock) {
        this.database = database;
        this.clock = clock;
    }

    /** Adds the tenant if it is new, and stores the key's digest in place of any earlier key of that name. */
    public void registerApiKey(String tenantId, String name, String apiKey) {
        long now = clock.millis();
        database.write(() -> {
            if (!exists(tenantId)) {
                database.update("INSERT INTO tenants (tenant_id, created_at_millis) VALUES (?, ?)", tenantId, now);
                database.update(
                        "INSERT INTO signing_keys (key_id, tenant_id, secret, created_at_millis) VALUES (?, ?, ?, ?)",
                        Ids.newSigningKey(),
                        tenantId,
                        Ids.newSecret(),
                        now);
            }
            return database.update("""
                    INSERT INTO api_keys (key_digest, tenant_id, name, created_at_millis) VALUES (?, ?, ?, ?)
                    ON CONFLICT (tenant_id, name) DO UPDATE SET key_digest = excluded.key_digest
                    """, Ids.digest(apiKey), tenantId, name, now);
        });
    }

    public boolean exists(String tenantId) {
        return database.sql("SELECT 1 FROM tenants WHERE tenant_id = ?", tenantId)
                .query(Integer.class)
                .optional()
                .isPresent();
    }

    public Optional<String> ownerOfApiKey(String apiKey) {
        return database.sql("SELECT tenant_id FROM api_keys WHERE key_digest = ?", Ids.digest(apiKey))
                .query(String.class)
                .optional();
    }

    /** The key that signs the tenant's tokens now. */
    public SigningKey signingKeyOf(String tenantId) {
        return database.sql(
                        "SELECT * FROM signing_keys WHERE tenant_id = ? ORDER BY created_at_millis DESC LIMIT 1",
                        tenantId)
                .query((row, _) -> signingKey(row))
                .single();
    }

    public Optional<SigningKey> findSigningKey(String keyId) {
        return database.sql("SELECT * FROM signing_keys WHERE key_id = ?", keyId)
                .query((row, _) -> signingKey(row))
                .optional();
    }

    private static SigningKey signingKey(ResultSet row) throws SQLException {
        return new SigningKey(row.getString("key_id"), row.getString("tenant_id"), row.getString("secret"));
    }
}
