package dev.ramet.hostd.garbage;

import dev.ramet.blockstore.BlockStore;
import dev.ramet.blockstore.Census;
import dev.ramet.proto.host.MeasureStorageResponse;
import dev.ramet.proto.host.TenantStorage;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;
import java.util.TreeMap;

/** Says what each snapshot and VM holds. What several need counts for the oldest snapshot, or else the oldest VM. */
public final class StorageMeter {
    /** Reading every tree again costs more as the store grows, and gets no more than this share of the time. */
    private static final int RECOUNT_TIME_DIVISOR = 20;

    private final Census<Holder> census;
    private long restedAtNanos = System.nanoTime();

    /** One that was fetched counts where it was saved. Here it only keeps its data from counting for younger holders. */
    public record StoredSnapshot(String tenantId, String snapshotId, List<String> imageIds, boolean isFetched) {}

    /** Its disk has its id. {@code tenantId} is empty if it has failed. */
    public record Vm(String tenantId, String vmId) {}

    private record Holder(String tenantId, String id, boolean isSnapshot, boolean isFetched) {}

    public StorageMeter(BlockStore blocks) {
        this.census = blocks.newCensus();
    }

    /** Both lists have the oldest first. */
    public synchronized MeasureStorageResponse measure(List<StoredSnapshot> snapshots, List<Vm> vms)
            throws IOException {
        SequencedMap<Holder, Census.Claim> claims = new LinkedHashMap<>();
        for (StoredSnapshot snapshot : snapshots) {
            claims.put(
                    new Holder(snapshot.tenantId(), snapshot.snapshotId(), true, snapshot.isFetched()),
                    new Census.Claim(snapshot.imageIds(), List.of()));
        }
        for (Vm vm : vms) {
            claims.put(
                    new Holder(vm.tenantId(), vm.vmId(), false, false),
                    new Census.Claim(List.of(), List.of(vm.vmId())));
        }
        long startNanos = System.nanoTime();
        Census.Shares<Holder> shares = census.take(claims, startNanos - restedAtNanos >= 0);
        if (shares.recounted()) {
            restedAtNanos = startNanos + RECOUNT_TIME_DIVISOR * (System.nanoTime() - startNanos);
        }
        return byTenant(shares.bytes());
    }

    private static MeasureStorageResponse byTenant(Map<Holder, Long> shares) {
        Map<String, TenantStorage.Builder> tenants = new TreeMap<>();
        shares.forEach((holder, bytes) -> {
            if (holder.isFetched()) {
                return;
            }
            TenantStorage.Builder tenant = tenants.computeIfAbsent(
                    holder.tenantId(), id -> TenantStorage.newBuilder().setTenantId(id));
            tenant.setStoredBytes(tenant.getStoredBytes() + bytes);
            if (holder.isSnapshot()) {
                tenant.putSnapshotBytes(holder.id(), bytes);
            } else {
                tenant.putVmBytes(holder.id(), bytes);
            }
        });
        MeasureStorageResponse.Builder response = MeasureStorageResponse.newBuilder();
        tenants.values().forEach(response::addTenants);
        return response.build();
    }
}
