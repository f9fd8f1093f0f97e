package dev.ramet.hostd.rpc;

import dev.ramet.blockstore.BlockStore;
import dev.ramet.hostd.capture.Captures;
import dev.ramet.hostd.garbage.GarbageCollector;
import dev.ramet.hostd.pool.Pools;
import dev.ramet.hostd.sandbox.Sandboxes;
import dev.ramet.hostd.snapshot.Restores;
import dev.ramet.hostd.snapshot.Saves;
import dev.ramet.hostd.snapshot.SnapshotNames;
import dev.ramet.hostd.template.Templates;
import dev.ramet.hostd.vmm.Vmm;
import dev.ramet.proto.host.CollectGarbageResponse;
import dev.ramet.proto.host.ListStoredResponse;
import dev.ramet.proto.host.RestoreRequest;
import dev.ramet.proto.host.SaveSnapshotRequest;
import dev.ramet.proto.host.SaveSnapshotResponse;
import java.io.IOException;
import java.time.Duration;

/** The calls of host.proto that concern what is stored. */
public record SnapshotCalls(
        Saves saves,
        Restores restores,
        Sandboxes sandboxes,
        Captures captures,
        Pools pools,
        GarbageCollector garbage,
        StorageCalls storage,
        Vmm vmm) {
    SaveSnapshotResponse save(SaveSnapshotRequest request) throws IOException {
        String sandboxId = Arguments.ownId("sandbox_id", request.getSandboxId());
        String snapshotId = Arguments.id("snapshot_id", request.getSnapshotId());
        // The field is unsigned.
        Duration minIdle =
                Duration.ofMillis(request.getMinIdleMillis() < 0 ? Long.MAX_VALUE : request.getMinIdleMillis());
        long addedBytes = saves.save(snapshotId, captureId -> {
            vmm.keepRelease();
            if (request.getFreeze()) {
                sandboxes.freeze(sandboxId, captureId, new Sandboxes.Freeze(snapshotId, minIdle));
            } else {
                sandboxes.capture(sandboxId, captureId);
            }
        });
        return SaveSnapshotResponse.newBuilder().setAddedBytes(addedBytes).build();
    }

    void restore(RestoreRequest request) throws IOException {
        restores.restore(new Restores.Request(
                request.getSandboxId(),
                request.getTenantId(),
                Arguments.id("snapshot_id", request.getSnapshotId()),
                Arguments.setup(request),
                request.getDiskOnly()));
    }

    void delete(String snapshotId) throws IOException {
        saves.delete(Arguments.id("snapshot_id", snapshotId));
        restores.unload(snapshotId);
    }

    ListStoredResponse list() throws IOException {
        return ListStoredResponse.newBuilder()
                .addAllSnapshotIds(saves.ids())
                .addAllCaptureIds(captures.idsWithUnfinished().stream()
                        .filter(id -> !Templates.isTemplateId(id) && !SnapshotNames.belongsToSnapshot(id))
                        .toList())
                .build();
    }

    CollectGarbageResponse collect(boolean thorough) throws IOException {
        if (thorough) {
            pools.drainWhole();
        }
        BlockStore.Collected collected = garbage.collectNow(thorough);
        return CollectGarbageResponse.newBuilder()
                .setFreedBytes(collected.freedBytes())
                .setStoredBytes(collected.storedBytes())
                .setStoredChunks(collected.storedChunks())
                .setGarbageChunks(collected.garbageChunks())
                .setTenantChunks(collected.tenantChunks())
                .build();
    }
}
