package dev.ramet.activities.catalog;

import dev.ramet.activities.ProblemException;
import dev.ramet.workflows.ProblemCode;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Tenants' own templates. Each is a name for a reference of its own to a snapshot's copy. */
public final class Templates {
    private static final int MAX_PER_TENANT = 1000;
    private static final String OWNER = "templates";

    private final Database database;
    private final Snapshots snapshots;

    /** {@code buildId} is null if a snapshot was given the name. */
    public record Entry(
            String name, Snapshot snapshot, @Nullable String buildId) {}

    private record Row(
            String name, String snapshotId, @Nullable String buildId) {}

    Templates(Database database, Snapshots snapshots) {
        this.database = database;
        this.snapshots = snapshots;
    }

    public Optional<Entry> find(String tenantId, String name) {
        return select("tenant_id = ? AND name = ?", tenantId, name).stream().findFirst();
    }

    public List<Entry> list(String tenantId) {
        return select("tenant_id = ? ORDER BY name", tenantId);
    }

    /** Makes or repoints the name. What a build has made keeps none of the build's settings. */
    public Entry put(String name, Snapshot source, @Nullable String buildId) {
        return database.write(() -> {
            delete(source.tenantId(), name);
            requireRoom(source.tenantId(), name);
            String snapshotId = snapshots.keep(OWNER, source, buildId == null);
            database.update(
                    "INSERT INTO templates (tenant_id, name, snapshot_id, build_id) VALUES (?, ?, ?, ?)",
                    source.tenantId(),
                    name,
                    snapshotId,
                    buildId);
            return find(source.tenantId(), name).orElseThrow();
        });
    }

    /** Says whether there was one. */
    public boolean delete(String tenantId, String name) {
        return database.write(() -> {
            find(tenantId, name).ifPresent(old -> snapshots.drop(old.snapshot().snapshotId(), null));
            return database.update("DELETE FROM templates WHERE tenant_id = ? AND name = ?", tenantId, name) > 0;
        });
    }

    public void requireRoom(String tenantId, String name) {
        int others = database.sql("SELECT COUNT(*) FROM templates WHERE tenant_id = ? AND name <> ?", tenantId, name)
                .query(Integer.class)
                .single();
        if (others >= MAX_PER_TENANT) {
            throw new ProblemException(
                    ProblemCode.QUOTA_EXCEEDED,
                    "A tenant may have %d templates. Delete one.".formatted(MAX_PER_TENANT));
        }
    }

    private List<Entry> select(String where, Object... parameters) {
        return database
                .sql("SELECT name, snapshot_id, build_id FROM templates WHERE " + where, parameters)
                .query((row, _) -> new Row(row.getString(1), row.getString(2), row.getString(3)))
                .list()
                .stream()
                .map(row ->
                        new Entry(row.name(), snapshots.find(row.snapshotId()).orElseThrow(), row.buildId()))
                .toList();
    }
}
