package dev.ramet.activities.catalog;

import dev.ramet.activities.ProblemException;
import dev.ramet.proto.host.Size;
import dev.ramet.workflows.ProblemCode;
import java.time.Instant;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A sandbox as the catalog has it. A destroyed one stays, as a tombstone. */
public record Sandbox(
        String sandboxId,
        String tenantId,
        State state,
        @Nullable String reason,
        Spec spec,
        Instant createdAt) {
    public enum State {
        CREATING,
        RUNNING,
        FAILED,
        DESTROYED;

        public String wireName() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    /** What admission decided. The children of one fork have the same. */
    public record Spec(
            @Nullable String name,
            String template,
            @Nullable String parentId,
            String hostId,
            String vmm,
            Size size,
            Map<String, String> labels) {}

    public Sandbox requireRunning() {
        return switch (state) {
            case RUNNING -> this;
            case CREATING ->
                throw new ProblemException(
                        ProblemCode.CONFLICT,
                        "Sandbox %s is still being created. Wait for its operation.".formatted(sandboxId));
            case FAILED -> throw failed(Objects.requireNonNull(reason));
            case DESTROYED -> throw destroyed();
        };
    }

    ProblemException failed(String cause) {
        return new ProblemException(
                ProblemCode.SANDBOX_FAILED,
                "Sandbox %s has failed (%s). Destroy it and start another.".formatted(sandboxId, cause));
    }

    ProblemException destroyed() {
        return new ProblemException(ProblemCode.SANDBOX_NOT_FOUND, "Sandbox %s was destroyed.".formatted(sandboxId));
    }
}
