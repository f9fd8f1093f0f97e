package dev.ramet.hostd.rpc;

import static dev.ramet.hostd.rpc.Replies.answer;

import dev.ramet.hostd.capture.Captures;
import dev.ramet.hostd.garbage.GarbageCollector;
import dev.ramet.hostd.machine.Machine;
import dev.ramet.hostd.sandbox.Sandboxes;
import dev.ramet.hostd.sandbox.Status;
import dev.ramet.hostd.template.Templates;
import dev.ramet.hostd.timing.Timeline;
import dev.ramet.hostd.vmm.MachineSize;
import dev.ramet.pager.GuestMemory;
import dev.ramet.proto.guest.Response;
import dev.ramet.proto.host.CallGuestRequest;
import dev.ramet.proto.host.CaptureRequest;
import dev.ramet.proto.host.CaptureResponse;
import dev.ramet.proto.host.CollectGarbageRequest;
import dev.ramet.proto.host.CollectGarbageResponse;
import dev.ramet.proto.host.ConfigureNetworkRequest;
import dev.ramet.proto.host.ConfigureNetworkResponse;
import dev.ramet.proto.host.DeleteSnapshotRequest;
import dev.ramet.proto.host.DeleteSnapshotResponse;
import dev.ramet.proto.host.DescribeRequest;
import dev.ramet.proto.host.DestroyRequest;
import dev.ramet.proto.host.DestroyResponse;
import dev.ramet.proto.host.HostDescription;
import dev.ramet.proto.host.HostGrpc;
import dev.ramet.proto.host.InspectRequest;
import dev.ramet.proto.host.InspectResponse;
import dev.ramet.proto.host.ListDenialsRequest;
import dev.ramet.proto.host.ListDenialsResponse;
import dev.ramet.proto.host.ListSandboxesRequest;
import dev.ramet.proto.host.ListSandboxesResponse;
import dev.ramet.proto.host.ListStoredRequest;
import dev.ramet.proto.host.ListStoredResponse;
import dev.ramet.proto.host.MeasureStorageRequest;
import dev.ramet.proto.host.MeasureStorageResponse;
import dev.ramet.proto.host.PrepareTemplateRequest;
import dev.ramet.proto.host.PrepareTemplateResponse;
import dev.ramet.proto.host.ReleaseCaptureRequest;
import dev.ramet.proto.host.ReleaseCaptureResponse;
import dev.ramet.proto.host.ReserveRequest;
import dev.ramet.proto.host.ReserveResponse;
import dev.ramet.proto.host.RestoreRequest;
import dev.ramet.proto.host.RestoreResponse;
import dev.ramet.proto.host.SandboxStatus;
import dev.ramet.proto.host.SaveSnapshotRequest;
import dev.ramet.proto.host.SaveSnapshotResponse;
import dev.ramet.proto.host.Template;
import dev.ramet.proto.host.UnreserveRequest;
import dev.ramet.proto.host.UnreserveResponse;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** host.proto's service. Lifecycle calls block, and need platform threads. */
public final class HostService extends HostGrpc.HostImplBase {
    private final HostDescription description;
    private final Supplier<String> hostId;
    private final String vmmReason;
    private final Sandboxes sandboxes;
    private final Templates templates;
    private final Captures captures;
    private final SnapshotCalls snapshots;
    private final NetworkCalls network;
    private final GarbageCollector garbage;

    public HostService(
            Supplier<String> hostId,
            String vmmName,
            String vmmReason,
            Sandboxes sandboxes,
            Templates templates,
            Captures captures,
            SnapshotCalls snapshots,
            GarbageCollector garbage) {
        this.description = HostDescription.newBuilder()
                .setVmm(vmmName)
                .addAllTemplates(templates.recipes().stream()
                        .map(recipe -> Template.newBuilder()
                                .setName(recipe.name())
                                .setMinDiskMib(recipe.minDiskMib())
                                .build())
                        .toList())
                .build();
        this.hostId = hostId;
        this.vmmReason = vmmReason;
        this.sandboxes = sandboxes;
        this.templates = templates;
        this.captures = captures;
        this.snapshots = snapshots;
        this.network = new NetworkCalls(sandboxes);
        this.garbage = garbage;
    }

    @Override
    public void describe(DescribeRequest request, StreamObserver<HostDescription> reply) {
        Replies.succeed(reply, describe());
    }

    HostDescription describe() {
        HostDescription.Builder now = description.toBuilder().setHostId(hostId.get());
        garbage.diskShortageAge().ifPresent(age -> now.setDiskShortageAgeMillis(age.toMillis()));
        return now.build();
    }

    @Override
    public void prepareTemplate(PrepareTemplateRequest request, StreamObserver<PrepareTemplateResponse> reply) {
        answer(reply, "build template " + request.getTemplate(), () -> {
            MachineSize size = Arguments.size(request.getSize());
            String captureId = templates.find(request.getTemplate(), size).orElse("");
            if (captureId.isEmpty() && request.getBuild()) {
                captureId = templates.build(request.getTemplate(), size);
            }
            return PrepareTemplateResponse.newBuilder().setCaptureId(captureId).build();
        });
    }

    @Override
    public void reserve(ReserveRequest request, StreamObserver<ReserveResponse> reply) {
        answer(reply, "reserve room", () -> {
            List<String> ids = request.getSandboxIdsList().stream()
                    .map(id -> Arguments.ownId("sandbox_id", id))
                    .toList();
            if (request.getPartial()) {
                return ReserveResponse.newBuilder()
                        .addAllSandboxIds(sandboxes.reserveSome(ids))
                        .build();
            }
            sandboxes.reserve(ids);
            return ReserveResponse.getDefaultInstance();
        });
    }

    @Override
    public void unreserve(UnreserveRequest request, StreamObserver<UnreserveResponse> reply) {
        sandboxes.unreserve(request.getSandboxIdsList());
        Replies.succeed(reply, UnreserveResponse.getDefaultInstance());
    }

    @Override
    public void capture(CaptureRequest request, StreamObserver<CaptureResponse> reply) {
        answer(reply, "capture sandbox " + request.getSandboxId(), () -> {
            String captureId = Arguments.ownId("capture_id", request.getCaptureId());
            return CaptureResponse.newBuilder()
                    .addAllPhases(Timeline.of(() -> sandboxes.capture(request.getSandboxId(), captureId)))
                    .build();
        });
    }

    @Override
    public void releaseCapture(ReleaseCaptureRequest request, StreamObserver<ReleaseCaptureResponse> reply) {
        answer(reply, "release capture " + request.getCaptureId(), () -> {
            sandboxes.releaseCapture(Arguments.ownId("capture_id", request.getCaptureId()));
            return ReleaseCaptureResponse.getDefaultInstance();
        });
    }

    @Override
    public void saveSnapshot(SaveSnapshotRequest request, StreamObserver<SaveSnapshotResponse> reply) {
        answer(reply, "save sandbox " + request.getSandboxId(), () -> snapshots.save(request));
    }

    @Override
    public void deleteSnapshot(DeleteSnapshotRequest request, StreamObserver<DeleteSnapshotResponse> reply) {
        answer(reply, "delete snapshot " + request.getSnapshotId(), () -> {
            snapshots.delete(request.getSnapshotId());
            return DeleteSnapshotResponse.getDefaultInstance();
        });
    }

    @Override
    public void listStored(ListStoredRequest request, StreamObserver<ListStoredResponse> reply) {
        answer(reply, "list what is stored", snapshots::list);
    }

    @Override
    public void collectGarbage(CollectGarbageRequest request, StreamObserver<CollectGarbageResponse> reply) {
        answer(reply, "collect garbage", () -> snapshots.collect(request.getThorough()));
    }

    @Override
    public void measureStorage(MeasureStorageRequest request, StreamObserver<MeasureStorageResponse> reply) {
        answer(reply, "measure storage", snapshots.storage()::measure);
    }

    @Override
    public void restore(RestoreRequest request, StreamObserver<RestoreResponse> reply) {
        answer(reply, "start sandbox " + request.getSandboxId(), () -> {
            Arguments.check(request);
            Timeline.Work restore = request.getSnapshotId().isEmpty()
                    ? () -> restoreCapture(request)
                    : () -> snapshots.restore(request);
            return RestoreResponse.newBuilder()
                    .addAllPhases(Timeline.of(restore))
                    .build();
        });
    }

    private void restoreCapture(RestoreRequest request) throws IOException {
        String captureId = Arguments.id("capture_id", request.getCaptureId());
        try (Captures.Held capture =
                Templates.isTemplateId(captureId) ? templates.hold(captureId) : captures.hold(captureId)) {
            sandboxes.restore(request.getSandboxId(), request.getTenantId(), capture, Arguments.setup(request));
        }
    }

    @Override
    public void destroy(DestroyRequest request, StreamObserver<DestroyResponse> reply) {
        answer(reply, "destroy sandbox " + request.getSandboxId(), () -> {
            sandboxes.destroy(Arguments.ownId("sandbox_id", request.getSandboxId()));
            return DestroyResponse.getDefaultInstance();
        });
    }

    @Override
    public void inspect(InspectRequest request, StreamObserver<InspectResponse> reply) {
        answer(reply, "inspect sandbox " + request.getSandboxId(), () -> {
            Status status = sandboxes.status(request.getSandboxId());
            InspectResponse.Builder response = InspectResponse.newBuilder()
                    .setVmmReason(vmmReason)
                    .setStatus(toProto(request.getSandboxId(), status));
            if (status instanceof Status.Live live) {
                GuestMemory memory = live.machine().footprint().memory();
                GuestMemory.Usage usage = memory.usage();
                response.setSharedMemoryBytes(usage.sharedBytes())
                        .setPrivateMemoryBytes(usage.privateBytes())
                        .setAbsentBytes(usage.absentBytes())
                        .setPageFaults(memory.faultCount());
            }
            return response.build();
        });
    }

    @Override
    public void listSandboxes(ListSandboxesRequest request, StreamObserver<ListSandboxesResponse> reply) {
        ListSandboxesResponse.Builder response = ListSandboxesResponse.newBuilder();
        sandboxes.statuses().forEach((id, status) -> response.addSandboxes(toProto(id, status)));
        Replies.succeed(reply, response.build());
    }

    @Override
    public void configureNetwork(ConfigureNetworkRequest request, StreamObserver<ConfigureNetworkResponse> reply) {
        answer(reply, "configure the network of sandbox " + request.getSandboxId(), () -> network.configure(request));
    }

    @Override
    public void listDenials(ListDenialsRequest request, StreamObserver<ListDenialsResponse> reply) {
        String id = request.getSandboxId();
        answer(reply, "list the denials of sandbox " + id, () -> network.denials(id));
    }

    @Override
    public void callGuest(CallGuestRequest request, StreamObserver<Response> reply) {
        CompletableFuture<Response> call;
        try {
            call = sandboxes.machine(request.getSandboxId()).call(request.getRequest());
        } catch (RuntimeException e) {
            Replies.fail(reply, e);
            return;
        }
        ((ServerCallStreamObserver<Response>) reply).setOnCancelHandler(() -> call.cancel(false));
        var _ = call.whenComplete((response, failure) -> {
            if (failure == null) {
                Replies.succeed(reply, response);
            } else if (!call.isCancelled()) {
                Replies.fail(reply, failure);
            }
        });
    }

    private static SandboxStatus toProto(String id, Status status) {
        SandboxStatus.Builder proto = SandboxStatus.newBuilder().setSandboxId(id);
        if (status instanceof Status.Live live) {
            live.machine().diskStallAge().ifPresent(age -> proto.setDiskStallAgeMillis(age.toMillis()));
            live.machine().network().ifPresent(network -> proto.setNetworkRevision(network.revision()));
        }
        return switch (status) {
            case Status.Starting _ ->
                proto.setState(SandboxStatus.State.STARTING).build();
            case Status.Running(Machine machine) ->
                proto.setState(SandboxStatus.State.RUNNING)
                        .setIdleMillis(machine.activity().idleTime().toMillis())
                        .build();
            case Status.Frozen _ -> proto.setState(SandboxStatus.State.FROZEN).build();
            case Status.NotStarted(String reason) ->
                proto.setState(SandboxStatus.State.FAILED).setReason(reason).build();
            case Status.Failed(String reason) ->
                proto.setState(SandboxStatus.State.FAILED).setReason(reason).build();
            case Status.Destroyed _ ->
                proto.setState(SandboxStatus.State.FAILED)
                        .setReason("it is being destroyed")
                        .build();
        };
    }
}
