package dev.ramet.api.rest;

import dev.ramet.activities.catalog.Snapshot;
import dev.ramet.proto.host.Size;
import io.swagger.v3.oas.annotations.media.Schema;
import org.jspecify.annotations.Nullable;

@Schema(name = "Snapshot")
public record SnapshotDocument(
        String snapshotId,
        @Nullable String name,
        String sandboxId,
        String template,
        int vcpus,
        int memoryMib,
        int diskMib,
        long addedBytes,
        @Schema(format = "date-time") String createdAt) {

    public static SnapshotDocument of(Snapshot snapshot) {
        Size size = snapshot.spec().size();
        return new SnapshotDocument(
                snapshot.snapshotId(),
                snapshot.name(),
                snapshot.sandboxId(),
                snapshot.spec().template(),
                size.getVcpus(),
                size.getMemoryMib(),
                size.getDiskMib(),
                snapshot.addedBytes(),
                snapshot.createdAt().toString());
    }
}
