package dev.ramet.api.sandboxes;

import dev.ramet.activities.catalog.Catalog;
import dev.ramet.activities.catalog.Operation;
import dev.ramet.activities.catalog.Snapshot;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** An operation and, once it has succeeded, the sandboxes that it concerned or the snapshot that it made. */
public record Progress(
        Operation operation,
        List<SandboxInfo> sandboxes,
        @Nullable Snapshot snapshot) {
    static Progress of(Operation operation, Catalog catalog, Function<String, String> tokenOf) {
        if (operation.state() != Operation.State.SUCCEEDED) {
            return new Progress(operation, List.of(), null);
        }
        if (operation.kind() == Operation.Kind.SNAPSHOT) {
            return new Progress(
                    operation,
                    List.of(),
                    catalog.snapshots().find(operation.ownSnapshotId()).orElseThrow());
        }
        return new Progress(operation, SandboxInfo.of(catalog.sandboxes().of(operation), tokenOf), null);
    }
}
