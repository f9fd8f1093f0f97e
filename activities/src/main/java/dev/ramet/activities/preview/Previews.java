package dev.ramet.activities.preview;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.catalog.Catalog;
import dev.ramet.activities.catalog.Database;
import dev.ramet.activities.catalog.Sandbox;
import dev.ramet.activities.catalog.Sandboxes;
import dev.ramet.activities.identity.Ids;
import dev.ramet.activities.identity.Sealer;
import dev.ramet.workflows.ProblemCode;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Optional;

/** The preview rows. They name a sandbox and not its VM, so they outlast pauses and rollbacks, and no fork has them. */
public final class Previews {
    public static final int MAX_PER_SANDBOX = 32;

    private static final int MAX_PORT = 65_535;
    private static final String OF_DESTROYED_SANDBOX =
            "EXISTS (SELECT 1 FROM sandboxes s WHERE s.sandbox_id = previews.sandbox_id AND s.state = 'destroyed')";

    private final Database database;
    private final Sandboxes sandboxes;
    private final Sealer sealer;
    private final InstantSource clock;

    /** A preview as its owner sees it. */
    public record Exposed(Preview preview, PreviewToken token) {}

    public Previews(Catalog catalog, Sealer sealer, InstantSource clock) {
        this.database = catalog.database();
        this.sandboxes = catalog.sandboxes();
        this.sealer = sealer;
        this.clock = clock;
    }

    /** A port that is already exposed takes the options, and keeps its token. */
    public Exposed expose(Sandbox sandbox, int port, boolean isPublic, boolean wakes) {
        checkPort(port);
        String sandboxId = sandbox.sandboxId();
        return database.write(() -> {
            sandboxes.reread(sandbox).requireAliveOrFailed();
            int changed = database.update(
                    "UPDATE previews SET is_public = ?, wakes = ? WHERE sandbox_id = ? AND port = ?",
                    isPublic,
                    wakes,
                    sandboxId,
                    port);
            if (changed == 0) {
                insert(sandbox, port, isPublic, wakes);
            }
            return database.sql("SELECT * FROM previews WHERE sandbox_id = ? AND port = ?", sandboxId, port)
                    .query((row, _) -> unseal(row))
                    .single();
        });
    }

    public List<Exposed> list(Sandbox sandbox) {
        return database.sql(
                        "SELECT * FROM previews WHERE sandbox_id = ? ORDER BY port",
                        sandbox.requireAliveOrFailed().sandboxId())
                .query((row, _) -> unseal(row))
                .list();
    }

    public void unexpose(Sandbox sandbox, int port) {
        checkPort(port);
        database.update("DELETE FROM previews WHERE sandbox_id = ? AND port = ?", sandbox.sandboxId(), port);
    }

    /** Looks across tenants. A destroyed sandbox has no previews, though its rows wait for {@link #prune}. */
    public Optional<Preview> find(String label) {
        return database.sql(
                        "SELECT * FROM previews WHERE label_digest = ? AND NOT " + OF_DESTROYED_SANDBOX,
                        digestOfLabel(label))
                .query((row, _) -> read(row))
                .optional();
    }

    public void prune() {
        database.update("DELETE FROM previews WHERE " + OF_DESTROYED_SANDBOX);
    }

    private void insert(Sandbox sandbox, int port, boolean isPublic, boolean wakes) {
        long count = database.sql("SELECT COUNT(*) FROM previews WHERE sandbox_id = ?", sandbox.sandboxId())
                .query(Long.class)
                .single();
        if (count >= MAX_PER_SANDBOX) {
            throw new ProblemException(
                    ProblemCode.CONFLICT,
                    "Sandbox %s has %d previews, which is the most. Unexpose one first."
                            .formatted(sandbox.sandboxId(), MAX_PER_SANDBOX));
        }
        PreviewToken token = PreviewToken.generate();
        database.update(
                """
                INSERT INTO previews (sandbox_id, port, tenant_id, label_digest, token_digest, sealed_token,
                                      is_public, wakes, created_at_millis)
                VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)
                """,
                sandbox.sandboxId(),
                port,
                sandbox.tenantId(),
                digestOfLabel(token.label()),
                token.digest(),
                sealer.seal(token.text().getBytes(UTF_8), sealContext(sandbox.sandboxId(), port)),
                isPublic,
                wakes,
                clock.millis());
    }

    private Exposed unseal(ResultSet row) throws SQLException {
        Preview preview = read(row);
        try {
            byte[] token = sealer.open(row.getString("sealed_token"), sealContext(preview.sandboxId(), preview.port()));
            return new Exposed(preview, new PreviewToken(new String(token, UTF_8)));
        } catch (Sealer.BrokenSealException _) {
            throw new ProblemException(
                    ProblemCode.INTERNAL,
                    "The URL of port " + preview.port() + " cannot be opened: the server's secrets key is not the one"
                            + " that sealed it. Have the operator put that key back, or unexpose the port.");
        }
    }

    private static Preview read(ResultSet row) throws SQLException {
        return new Preview(
                row.getString("tenant_id"),
                row.getString("sandbox_id"),
                row.getInt("port"),
                row.getBoolean("is_public"),
                row.getBoolean("wakes"),
                true,
                Instant.ofEpochMilli(row.getLong("created_at_millis")),
                List.of(row.getString("token_digest")));
    }

    private static String sealContext(String sandboxId, int port) {
        return "preview/" + sandboxId + "/" + port;
    }

    private static String digestOfLabel(String label) {
        return Ids.digest("preview-label", label);
    }

    private static void checkPort(int port) {
        if (port < 1 || port > MAX_PORT) {
            throw ProblemException.invalid("port", "must be from 1 to %d, not %d".formatted(MAX_PORT, port));
        }
    }
}
