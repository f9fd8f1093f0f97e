package dev.ramet.api.sandboxes;

import dev.ramet.activities.catalog.Sandbox;
import dev.ramet.activities.identity.SigningKey;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A sandbox with its token and, where the host was asked and answered, its memory figures. */
public record SandboxInfo(
        Sandbox sandbox, String token, @Nullable Memory memory) {
    public record Memory(long sharedBytes, long privateBytes) {}

    static List<SandboxInfo> of(List<Sandbox> sandboxes, SigningKey key) {
        return sandboxes.stream()
                .map(sandbox -> new SandboxInfo(sandbox, key.tokenFor(sandbox.sandboxId()), null))
                .toList();
    }
}
