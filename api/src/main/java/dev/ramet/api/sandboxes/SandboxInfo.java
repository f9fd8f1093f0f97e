package dev.ramet.api.sandboxes;

import dev.ramet.activities.catalog.Sandbox;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A sandbox with its token and, where the host was asked and answered, what only the host knows. */
public record SandboxInfo(
        Sandbox sandbox, String token, @Nullable Inspection inspection) {
    public record Inspection(
            long sharedMemoryBytes,
            long privateMemoryBytes,
            long absentMemoryBytes,
            long pageFaults,
            String vmmReason) {}

    static List<SandboxInfo> of(List<Sandbox> sandboxes, Function<String, String> tokenOf) {
        return sandboxes.stream()
                .map(sandbox -> new SandboxInfo(sandbox, tokenOf.apply(sandbox.sandboxId()), null))
                .toList();
    }
}
