package dev.ramet.activities.usage;

import dev.ramet.activities.catalog.Catalog;
import dev.ramet.activities.catalog.Database;
import dev.ramet.activities.catalog.Meter.Holder;
import dev.ramet.activities.identity.Ids;
import dev.ramet.proto.host.TenantStorage;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;

/** Gives the meter the host's measurement, by sandbox. For one thread only. */
public final class StorageSampler {
    private final Catalog catalog;
    private final Database database;
    private final Supplier<List<TenantStorage>> host;

    /** Whose each VM and stored snapshot of the last measurement is, which never changes. */
    private Map<String, Holder> known = Map.of();

    public StorageSampler(Catalog catalog, Supplier<List<TenantStorage>> host) {
        this.catalog = catalog;
        this.database = catalog.database();
        this.host = host;
    }

    /** If the host does not answer, the last measurement stays in force. */
    public void sample() {
        // Read first, so that the measurement has them all.
        List<String> saved = database.sql("SELECT snapshot_id FROM snapshots WHERE NOT measured AND added_bytes > 0")
                .query((row, _) -> row.getString(1))
                .list();
        Map<Holder, Long> measured = bySandbox(host.get());
        if (saved.isEmpty()) {
            catalog.meter().recordStored(measured);
            return;
        }
        database.write(() -> {
            catalog.meter().recordStored(measured);
            return saved.stream()
                    .mapToInt(id -> database.update("UPDATE snapshots SET measured = TRUE WHERE snapshot_id = ?", id))
                    .sum();
        });
    }

    private Map<Holder, Long> bySandbox(List<TenantStorage> tenants) {
        Map<String, Holder> found = new HashMap<>();
        Map<Holder, Long> measured = new HashMap<>();
        for (TenantStorage tenant : tenants) {
            Map<String, Long> shares = new HashMap<>(tenant.getVmBytesMap());
            shares.putAll(tenant.getSnapshotBytesMap());
            long unclaimedBytes = tenant.getStoredBytes();
            for (Map.Entry<String, Long> share : shares.entrySet()) {
                Optional<Holder> holder = holderOf(share.getKey(), tenant.containsVmBytes(share.getKey()));
                if (holder.isPresent()) {
                    found.put(share.getKey(), holder.get());
                    measured.merge(holder.get(), share.getValue(), Long::sum);
                    unclaimedBytes -= share.getValue();
                }
            }
            if (unclaimedBytes > 0 && catalog.tenants().exists(tenant.getTenantId())) {
                measured.put(new Holder(tenant.getTenantId(), ""), unclaimedBytes);
            }
        }
        known = found;
        return measured;
    }

    private Optional<Holder> holderOf(String id, boolean isVm) {
        if (known.containsKey(id)) {
            return Optional.of(known.get(id));
        }
        return isVm
                ? catalog.sandboxes()
                        .find(Ids.sandboxOfVm(id))
                        .map(sandbox -> new Holder(sandbox.tenantId(), sandbox.sandboxId()))
                : catalog.snapshots().find(id).map(snapshot -> new Holder(snapshot.tenantId(), snapshot.sandboxId()));
    }
}
