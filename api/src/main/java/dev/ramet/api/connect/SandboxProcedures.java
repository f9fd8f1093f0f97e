package dev.ramet.api.connect;

import static dev.ramet.api.connect.Fields.cursor;
import static dev.ramet.api.connect.Fields.ifSet;
import static dev.ramet.api.connect.Fields.limit;
import static dev.ramet.api.connect.Fields.seconds;
import static dev.ramet.api.connect.SandboxMessages.filterOf;
import static dev.ramet.api.connect.SandboxMessages.networkOf;
import static dev.ramet.api.connect.SandboxMessages.optionsOf;
import static dev.ramet.api.connect.SandboxMessages.sandbox;
import static dev.ramet.api.connect.SandboxMessages.sandboxes;
import static dev.ramet.api.connect.SandboxMessages.snapshot;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.ramet.activities.ProblemException;
import dev.ramet.api.access.Caller;
import dev.ramet.api.access.Scope;
import dev.ramet.api.rest.SnapshotDocument;
import dev.ramet.api.sandboxes.Inventory;
import dev.ramet.api.sandboxes.Lifecycle;
import dev.ramet.api.sandboxes.Progress;
import dev.ramet.api.sandboxes.SandboxInfo;
import dev.ramet.api.sandboxes.SnapshotInventory;
import dev.ramet.api.sandboxes.Snapshotting;
import dev.ramet.proto.v1.CreateSandboxRequest;
import dev.ramet.proto.v1.CreateSandboxResponse;
import dev.ramet.proto.v1.DeleteSnapshotRequest;
import dev.ramet.proto.v1.DeleteSnapshotResponse;
import dev.ramet.proto.v1.DestroySandboxRequest;
import dev.ramet.proto.v1.DestroySandboxResponse;
import dev.ramet.proto.v1.ForkSandboxRequest;
import dev.ramet.proto.v1.ForkSandboxResponse;
import dev.ramet.proto.v1.GetSandboxRequest;
import dev.ramet.proto.v1.GetSandboxResponse;
import dev.ramet.proto.v1.GetSnapshotRequest;
import dev.ramet.proto.v1.GetSnapshotResponse;
import dev.ramet.proto.v1.ListSandboxesRequest;
import dev.ramet.proto.v1.ListSandboxesResponse;
import dev.ramet.proto.v1.ListSnapshotsRequest;
import dev.ramet.proto.v1.ListSnapshotsResponse;
import dev.ramet.proto.v1.PauseSandboxRequest;
import dev.ramet.proto.v1.PauseSandboxResponse;
import dev.ramet.proto.v1.RestoreSnapshotRequest;
import dev.ramet.proto.v1.RestoreSnapshotResponse;
import dev.ramet.proto.v1.ResumeSandboxRequest;
import dev.ramet.proto.v1.ResumeSandboxResponse;
import dev.ramet.proto.v1.RollbackSandboxRequest;
import dev.ramet.proto.v1.RollbackSandboxResponse;
import dev.ramet.proto.v1.Sandbox;
import dev.ramet.proto.v1.SandboxServiceGrpc;
import dev.ramet.proto.v1.Snapshot;
import dev.ramet.proto.v1.SnapshotSandboxRequest;
import dev.ramet.proto.v1.SnapshotSandboxResponse;
import dev.ramet.proto.v1.UpdateSandboxRequest;
import dev.ramet.proto.v1.UpdateSandboxResponse;
import dev.ramet.workflows.Problem;
import dev.ramet.workflows.ProblemCode;
import java.util.List;
import org.springframework.stereotype.Component;

/** ramet.v1.SandboxService. */
@Component
final class SandboxProcedures {
    private static final double WAIT_SECONDS = 60;
    private static final double MAX_WAIT_SECONDS = 300;

    private final Lifecycle lifecycle;
    private final Inventory inventory;
    private final Snapshotting snapshotting;
    private final SnapshotInventory snapshots;

    private interface Change {
        Progress start(Caller caller, String idempotencyKey, double waitSeconds);
    }

    SandboxProcedures(
            Lifecycle lifecycle, Inventory inventory, Snapshotting snapshotting, SnapshotInventory snapshots) {
        this.lifecycle = lifecycle;
        this.inventory = inventory;
        this.snapshotting = snapshotting;
        this.snapshots = snapshots;
    }

    List<Procedure<?, ?>> all() {
        return List.of(
                Procedure.mutation(SandboxServiceGrpc.getCreateSandboxMethod(), null, this::create),
                Procedure.read(SandboxServiceGrpc.getGetSandboxMethod(), Scope.INFO, this::get),
                Procedure.read(SandboxServiceGrpc.getListSandboxesMethod(), null, this::list),
                Procedure.mutation(SandboxServiceGrpc.getUpdateSandboxMethod(), null, this::update),
                Procedure.mutation(SandboxServiceGrpc.getForkSandboxMethod(), Scope.FORK, this::fork),
                Procedure.mutation(SandboxServiceGrpc.getPauseSandboxMethod(), null, this::pause),
                Procedure.mutation(SandboxServiceGrpc.getResumeSandboxMethod(), null, this::resume),
                Procedure.mutation(SandboxServiceGrpc.getRollbackSandboxMethod(), null, this::rollback),
                Procedure.mutation(SandboxServiceGrpc.getDestroySandboxMethod(), null, this::destroy),
                Procedure.mutation(SandboxServiceGrpc.getSnapshotSandboxMethod(), null, this::takeSnapshot),
                Procedure.read(SandboxServiceGrpc.getGetSnapshotMethod(), null, this::getSnapshot),
                Procedure.read(SandboxServiceGrpc.getListSnapshotsMethod(), null, this::listSnapshots),
                Procedure.mutation(SandboxServiceGrpc.getRestoreSnapshotMethod(), null, this::restore),
                Procedure.mutation(SandboxServiceGrpc.getDeleteSnapshotMethod(), null, this::deleteSnapshot));
    }

    private CreateSandboxResponse create(Call call, CreateSandboxRequest request) {
        var shape = new Lifecycle.Shape(
                ifSet(request.hasTemplate(), request.getTemplate()),
                ifSet(request.hasVcpus(), request.getVcpus()),
                ifSet(request.hasMemoryMib(), request.getMemoryMib()),
                ifSet(request.hasDiskMib(), request.getDiskMib()));
        List<Sandbox> made = newSandboxes(
                call,
                (caller, key, wait) -> lifecycle.create(caller, key, shape, optionsOf(request.getOptions()), wait));
        return CreateSandboxResponse.newBuilder().setSandbox(made.getFirst()).build();
    }

    private GetSandboxResponse get(Call call, GetSandboxRequest request) {
        return GetSandboxResponse.newBuilder()
                .setSandbox(sandbox(inventory.get(call.caller(), request.getSandboxId())))
                .build();
    }

    private ListSandboxesResponse list(Call call, ListSandboxesRequest request) {
        Inventory.Page page = inventory.list(
                call.caller(),
                filterOf(request),
                limit(request.hasLimit(), request.getLimit()),
                cursor(request.getCursor()));
        return ListSandboxesResponse.newBuilder()
                .addAllSandboxes(sandboxes(page.sandboxes()))
                .setNextCursor(requireNonNullElse(page.nextCursor(), ""))
                .build();
    }

    private UpdateSandboxResponse update(Call call, UpdateSandboxRequest request) {
        SandboxInfo updated = Call.despiteDeadline(() -> lifecycle.update(
                call.caller(),
                call.idempotencyKey(),
                request.getSandboxId(),
                ifSet(request.hasLabels(), request.getLabels().getValuesMap()),
                seconds(request.hasIdleTimeout(), request.getIdleTimeout()),
                networkOf(request)));
        return UpdateSandboxResponse.newBuilder().setSandbox(sandbox(updated)).build();
    }

    private ForkSandboxResponse fork(Call call, ForkSandboxRequest request) {
        Integer count = ifSet(request.hasCount(), request.getCount());
        Change fork = (caller, key, wait) ->
                lifecycle.fork(caller, key, request.getSandboxId(), count, optionsOf(request.getOptions()), wait);
        return ForkSandboxResponse.newBuilder()
                .addAllSandboxes(newSandboxes(call, fork))
                .build();
    }

    private PauseSandboxResponse pause(Call call, PauseSandboxRequest request) {
        Change pause = (caller, key, wait) -> snapshotting.pause(caller, key, request.getSandboxId(), wait);
        return PauseSandboxResponse.newBuilder()
                .setSandbox(changedSandbox(call, pause))
                .build();
    }

    private ResumeSandboxResponse resume(Call call, ResumeSandboxRequest request) {
        var start = new Snapshotting.Start(
                seconds(request.hasCapacityTimeout(), request.getCapacityTimeout()),
                ifSet(request.hasDiskOnly(), request.getDiskOnly()));
        Change resume = (caller, key, wait) -> snapshotting.resume(caller, key, request.getSandboxId(), start, wait);
        return ResumeSandboxResponse.newBuilder()
                .setSandbox(changedSandbox(call, resume))
                .build();
    }

    private RollbackSandboxResponse rollback(Call call, RollbackSandboxRequest request) {
        var start = new Snapshotting.Start(
                seconds(request.hasCapacityTimeout(), request.getCapacityTimeout()),
                ifSet(request.hasDiskOnly(), request.getDiskOnly()));
        Change rollback = (caller, key, wait) ->
                snapshotting.rollback(caller, key, request.getSandboxId(), request.getSnapshotId(), start, wait);
        return RollbackSandboxResponse.newBuilder()
                .setSandbox(changedSandbox(call, rollback))
                .build();
    }

    private DestroySandboxResponse destroy(Call call, DestroySandboxRequest request) {
        complete(call, (caller, key, wait) -> lifecycle.destroy(caller, key, request.getSandboxId(), wait));
        return DestroySandboxResponse.getDefaultInstance();
    }

    private SnapshotSandboxResponse takeSnapshot(Call call, SnapshotSandboxRequest request) {
        String name = ifSet(request.hasName(), request.getName());
        Progress taken = complete(
                call, (caller, key, wait) -> snapshotting.snapshot(caller, key, request.getSandboxId(), name, wait));
        Snapshot snapshot = snapshot(SnapshotDocument.of(requireNonNull(taken.snapshot())));
        call.createdIds = List.of(snapshot.getSnapshotId());
        return SnapshotSandboxResponse.newBuilder().setSnapshot(snapshot).build();
    }

    private GetSnapshotResponse getSnapshot(Call call, GetSnapshotRequest request) {
        return GetSnapshotResponse.newBuilder()
                .setSnapshot(snapshot(SnapshotDocument.of(snapshots.get(call.caller(), request.getSnapshotId()))))
                .build();
    }

    private ListSnapshotsResponse listSnapshots(Call call, ListSnapshotsRequest request) {
        SnapshotInventory.Page page = snapshots.list(
                call.caller(),
                ifSet(request.hasSandboxId(), request.getSandboxId()),
                ifSet(request.hasName(), request.getName()),
                limit(request.hasLimit(), request.getLimit()),
                cursor(request.getCursor()));
        return ListSnapshotsResponse.newBuilder()
                .addAllSnapshots(page.snapshots().stream()
                        .map(found -> snapshot(SnapshotDocument.of(found)))
                        .toList())
                .setNextCursor(requireNonNullElse(page.nextCursor(), ""))
                .build();
    }

    private RestoreSnapshotResponse restore(Call call, RestoreSnapshotRequest request) {
        Change restore = (caller, key, wait) -> snapshotting.restore(
                caller,
                key,
                request.getSnapshotId(),
                ifSet(request.hasCount(), request.getCount()),
                ifSet(request.hasDiskOnly(), request.getDiskOnly()),
                optionsOf(request.getOptions()),
                wait);
        return RestoreSnapshotResponse.newBuilder()
                .addAllSandboxes(newSandboxes(call, restore))
                .build();
    }

    private DeleteSnapshotResponse deleteSnapshot(Call call, DeleteSnapshotRequest request) {
        complete(call, (caller, key, wait) -> snapshotting.delete(caller, key, request.getSnapshotId(), wait));
        return DeleteSnapshotResponse.getDefaultInstance();
    }

    private Sandbox changedSandbox(Call call, Change change) {
        return sandbox(complete(call, change).sandboxes().getFirst());
    }

    private List<Sandbox> newSandboxes(Call call, Change change) {
        List<Sandbox> made = sandboxes(complete(call, change).sandboxes());
        call.createdIds = made.stream().map(Sandbox::getSandboxId).toList();
        return made;
    }

    /** The deadline ends only the wait. That has a limit of its own, since a client that has left goes unnoticed. */
    private Progress complete(Call call, Change change) {
        long startNanos = System.nanoTime();
        return Call.despiteDeadline(() -> {
            Progress progress = change.start(call.caller(), call.idempotencyKey(), call.secondsLeft(WAIT_SECONDS));
            while (!progress.operation().finished()) {
                String operationId = progress.operation().operationId();
                call.createdIds = List.of(operationId);
                call.requireTime();
                if (System.nanoTime() - startNanos >= MAX_WAIT_SECONDS * 1e9) {
                    throw new ProblemException(
                            ProblemCode.UNAVAILABLE,
                            "The change goes on. Repeat the call under the same idempotency key.");
                }
                progress = lifecycle.follow(call.caller(), operationId, call.secondsLeft(WAIT_SECONDS));
                call.recheckCredential();
            }
            call.createdIds = List.of();
            Problem problem = progress.operation().problem();
            if (problem != null) {
                throw new ProblemException(problem);
            }
            return progress;
        });
    }
}
