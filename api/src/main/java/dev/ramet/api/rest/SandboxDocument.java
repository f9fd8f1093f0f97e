package dev.ramet.api.rest;

import dev.ramet.activities.catalog.Sandbox;
import dev.ramet.api.sandboxes.SandboxInfo;
import io.swagger.v3.oas.annotations.media.Schema;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

@Schema(name = "Sandbox")
public record SandboxDocument(
        String sandboxId,
        @Nullable String name,

        @Schema(description = "creating, running, pausing, paused, resuming, failed or destroyed")
        String state,

        @Nullable String reason,
        String template,
        @Nullable String parentId,
        @Nullable String snapshotId,
        String hostId,
        String vmm,
        @Nullable String vmmReason,
        int vcpus,
        int memoryMib,
        int diskMib,
        Map<String, String> labels,

        @Schema(description = "Seconds; null if it never pauses by itself") @Nullable
        Double idleTimeout,

        @Schema(description = "Seconds of running; null if there is no limit") @Nullable
        Double maxLifetime,

        @Nullable Boolean autoResume,
        EgressDocument egress,
        Map<String, SecretDocument> secrets,
        boolean apiAccess,
        String token,
        @Schema(format = "date-time") String createdAt,
        @Nullable Long sharedMemoryBytes,
        @Nullable Long privateMemoryBytes,

        @Schema(description = "The part of shared_memory_bytes that is not in the host's RAM") @Nullable
        Long absentMemoryBytes,

        @Schema(description = "Faults on absent pages that its VM has had since hostd started") @Nullable
        Long pageFaults) {

    public static SandboxDocument of(SandboxInfo info) {
        Sandbox sandbox = info.sandbox();
        Sandbox.Spec spec = sandbox.spec();
        SandboxInfo.Inspection inspection = info.inspection();
        return new SandboxDocument(
                sandbox.sandboxId(),
                spec.name(),
                sandbox.state().wireName(),
                sandbox.reason(),
                spec.template(),
                spec.parentId(),
                spec.snapshotId(),
                spec.hostId(),
                spec.vmm(),
                inspection == null ? null : inspection.vmmReason(),
                spec.size().getVcpus(),
                spec.size().getMemoryMib(),
                spec.size().getDiskMib(),
                spec.labels(),
                secondsUnlessNever(sandbox.timers().idleTimeoutOrDefaultMillis()),
                secondsUnlessNever(sandbox.timers().maxLifetimeMillis()),
                sandbox.timers().autoResume(),
                EgressDocument.of(spec.network().egress()),
                SecretDocument.of(sandbox.tenantId(), spec.network()),
                spec.network().apiAccess(),
                info.token(),
                sandbox.createdAt().toString(),
                inspection == null ? null : inspection.sharedMemoryBytes(),
                inspection == null ? null : inspection.privateMemoryBytes(),
                inspection == null ? null : inspection.absentMemoryBytes(),
                inspection == null ? null : inspection.pageFaults());
    }

    static List<SandboxDocument> of(List<SandboxInfo> infos) {
        return infos.stream().map(SandboxDocument::of).toList();
    }

    private static @Nullable Double secondsUnlessNever(@Nullable Long millis) {
        return millis == null || millis == 0 ? null : millis / 1000.0;
    }
}
