package dev.ramet.activities.catalog;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What an admitted request will do. */
public sealed interface Plan {
    /** A create, a fork or a restore. {@code network} is what the request gave, which {@code spec} includes. */
    record Make(int count, Sandbox.Spec spec, Map<String, String> env, Operation.Details details, NetworkChange network)
            implements Plan {}

    /** A snapshot, a pause, a resume or a rollback. */
    record Change(Sandbox sandbox, Operation.Details details) implements Plan {}

    /** Null leaves a setting as it is. */
    record Update(
            Sandbox sandbox,
            @Nullable Map<String, String> labels,
            @Nullable Long idleTimeoutMillis,
            NetworkChange network)
            implements Plan {}

    record Destroy(Sandbox sandbox) implements Plan {}

    record DeleteSnapshot(Snapshot snapshot) implements Plan {}
}
