package dev.ramet.activities.usage;

import dev.ramet.activities.bucket.EveryHost;
import dev.ramet.activities.catalog.Database;
import dev.ramet.activities.hosts.Hosts;
import dev.ramet.proto.host.TenantStorage;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Supplier;

/**
 * One measurement of all live hosts. A host reports the snapshots that it saved, and not those that it fetched. With a
 * bucket, a snapshot that none reports has outlived its host, and counts with what it added when it was saved.
 */
public final class ClusterStorage {
    private final Database database;
    private final boolean hasBucket;

    private record Saved(String tenantId, String storedId, long addedBytes) {}

    public ClusterStorage(Database database, boolean hasBucket) {
        this.database = database;
        this.hasBucket = hasBucket;
    }

    /** Fails unless every host answers. */
    public List<TenantStorage> measure(Hosts hosts) {
        return sum(() -> EveryHost.ask(hosts.liveIds(), id -> hosts.byId(id).measureStorage())
                .values());
    }

    List<TenantStorage> sum(Supplier<Collection<List<TenantStorage>>> hosts) {
        // Read first, so that a live host's measurement has all of its own.
        List<Saved> saved = hasBucket ? saved() : List.of();
        Map<String, TenantStorage.Builder> tenants = new TreeMap<>();
        hosts.get().stream().flatMap(List::stream).forEach(part -> add(totalOf(tenants, part.getTenantId()), part));
        for (Saved snapshot : saved) {
            TenantStorage.Builder total = totalOf(tenants, snapshot.tenantId());
            if (!total.containsSnapshotBytes(snapshot.storedId())) {
                total.putSnapshotBytes(snapshot.storedId(), snapshot.addedBytes())
                        .setStoredBytes(total.getStoredBytes() + snapshot.addedBytes());
            }
        }
        return tenants.values().stream().map(TenantStorage.Builder::build).toList();
    }

    private static TenantStorage.Builder totalOf(Map<String, TenantStorage.Builder> tenants, String tenantId) {
        return tenants.computeIfAbsent(
                tenantId, id -> TenantStorage.newBuilder().setTenantId(id));
    }

    private static void add(TenantStorage.Builder total, TenantStorage part) {
        long storedBytes = total.getStoredBytes() + part.getStoredBytes();
        for (Map.Entry<String, Long> snapshot : part.getSnapshotBytesMap().entrySet()) {
            long earlierBytes = total.getSnapshotBytesOrDefault(snapshot.getKey(), 0);
            total.putSnapshotBytes(snapshot.getKey(), Math.max(earlierBytes, snapshot.getValue()));
            storedBytes -= Math.min(earlierBytes, snapshot.getValue());
        }
        total.putAllVmBytes(part.getVmBytesMap()).setStoredBytes(storedBytes);
    }

    private List<Saved> saved() {
        return database.sql("""
                        SELECT tenant_id, stored_id, added_bytes FROM snapshots
                        WHERE snapshot_id IN (SELECT stored_id FROM snapshots WHERE state = 'ready')
                        """)
                .query((row, _) -> new Saved(row.getString(1), row.getString(2), row.getLong(3)))
                .list();
    }
}
