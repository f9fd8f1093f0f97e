package dev.ramet.api.rest;

import dev.ramet.activities.catalog.Operation;
import dev.ramet.api.http.ProblemDocument;
import dev.ramet.api.sandboxes.Progress;
import io.swagger.v3.oas.annotations.media.Schema;
import jakarta.servlet.http.HttpServletRequest;
import java.util.List;
import org.jspecify.annotations.Nullable;

@Schema(name = "Operation")
record OperationDocument(
        String operationId,

        @Schema(description = "create, fork, destroy, snapshot, restore, pause, resume, rollback or delete_snapshot")
        String kind,

        @Schema(description = "running, succeeded or failed")
        String state,

        List<SandboxDocument> sandboxes,
        @Nullable ProblemDocument error,
        @Nullable SnapshotDocument snapshot) {

    static OperationDocument of(Progress progress, HttpServletRequest request) {
        Operation operation = progress.operation();
        return new OperationDocument(
                operation.operationId(),
                operation.ticket().kind().wireName(),
                operation.state().wireName(),
                SandboxDocument.of(progress.sandboxes()),
                operation.problem() == null ? null : ProblemDocument.of(operation.problem(), request),
                progress.snapshot() == null ? null : SnapshotDocument.of(progress.snapshot()));
    }
}
