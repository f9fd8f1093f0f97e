package dev.ramet.api;

import static org.awaitility.Awaitility.await;

import dev.ramet.proto.guest.Response;
import dev.ramet.proto.host.CallGuestRequest;
import dev.ramet.proto.host.CaptureRequest;
import dev.ramet.proto.host.CaptureResponse;
import dev.ramet.proto.host.ConfigureNetworkRequest;
import dev.ramet.proto.host.ConfigureNetworkResponse;
import dev.ramet.proto.host.DeleteSnapshotRequest;
import dev.ramet.proto.host.DeleteSnapshotResponse;
import dev.ramet.proto.host.Denial;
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
import dev.ramet.proto.host.NetworkSettings;
import dev.ramet.proto.host.PhaseTime;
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
import dev.ramet.proto.host.TenantStorage;
import dev.ramet.proto.trust.MutualTls;
import io.grpc.Server;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** A hostd without VMs, on loopback. It keeps host.proto's rules on repeats, freezing and refused ids. */
public final class FakeHost extends HostGrpc.HostImplBase implements AutoCloseable {
    public static final String TOKEN = "host-token";
    public static final long ADDED_BYTES = 4096;

    public final Map<String, SandboxStatus> sandboxes = new ConcurrentHashMap<>();
    public final Map<String, RestoreRequest> restores = new ConcurrentHashMap<>();
    public final Set<String> captures = ConcurrentHashMap.newKeySet();
    /** Each stored snapshot's guest, as it was saved. */
    public final Map<String, FakeGuest> snapshots = new ConcurrentHashMap<>();

    /** The settings in force for each VM. One that was started without a network has none. */
    public final Map<String, NetworkSettings> networks = new ConcurrentHashMap<>();

    public final Map<String, List<Denial>> denials = new ConcurrentHashMap<>();
    /** What MeasureStorage answers, by tenant. */
    public final Map<String, TenantStorage> storage = new ConcurrentHashMap<>();

    /** What every capture and restore reports. */
    public volatile List<PhaseTime> phases = List.of();

    public final AtomicInteger listings = new AtomicInteger();

    public volatile boolean lacksDisk;

    /** Sees each request first, and may block or throw. */
    public volatile Consumer<Object> before = _ -> {};

    /** Sees each request once it has had its effect, and may hold or lose the answer. */
    public volatile Consumer<Object> after = _ -> {};

    private final Map<String, FakeGuest> guests = new ConcurrentHashMap<>();
    private final Map<String, FakeGuest> capturedGuests = new ConcurrentHashMap<>();
    private final Map<String, String> vmsFrozenBySnapshot = new ConcurrentHashMap<>();
    private final Set<String> refused = ConcurrentHashMap.newKeySet();
    private final Set<String> builtTemplates = ConcurrentHashMap.newKeySet();
    private final int port = TemporalServer.freePort();
    private Server server;

    public String address() {
        return "127.0.0.1:" + port;
    }

    public void start() throws IOException {
        server = NettyServerBuilder.forAddress(
                        new InetSocketAddress(InetAddress.getLoopbackAddress(), port), MutualTls.forHostd(TOKEN))
                .addService(this)
                .addService(new FakeInsight())
                .addService(new FakeLeases())
                .build()
                .start();
    }

    @Override
    public void close() {
        if (server != null) {
            server.shutdownNow();
            await().until(server::isTerminated);
        }
    }

    public FakeGuest guest(String sandboxId) {
        return guests.computeIfAbsent(sandboxId, _ -> new FakeGuest());
    }

    /** The VMs that a sandbox has here, whatever their state. */
    public List<String> vmsOf(String sandboxId) {
        return sandboxes.keySet().stream()
                .filter(id -> id.startsWith(sandboxId))
                .toList();
    }

    /** Makes every request of this type fail, until {@link #before} is set again. */
    public void refuse(Class<?> requestType, Status status) {
        before = request -> {
            if (requestType.isInstance(request)) {
                throw status.asRuntimeException();
            }
        };
    }

    public void setIdle(String vmId, Duration idle) {
        sandboxes.computeIfPresent(
                vmId,
                (_, status) -> status.toBuilder().setIdleMillis(idle.toMillis()).build());
    }

    /** Zero says that a write is waiting for room now. */
    public void setDiskStallAge(String vmId, Duration age) {
        sandboxes.computeIfPresent(
                vmId,
                (_, status) ->
                        status.toBuilder().setDiskStallAgeMillis(age.toMillis()).build());
    }

    public void set(String sandboxId, SandboxStatus.State state, String reason) {
        sandboxes.put(
                sandboxId,
                SandboxStatus.newBuilder()
                        .setSandboxId(sandboxId)
                        .setState(state)
                        .setReason(reason)
                        .build());
    }

    @Override
    public void describe(DescribeRequest request, StreamObserver<HostDescription> reply) {
        HostDescription.Builder description = HostDescription.newBuilder();
        if (lacksDisk) {
            description.setDiskShortageAgeMillis(0);
        }
        answer(
                request,
                reply,
                () -> description
                        .setHostId("host1")
                        .setVmm("qemu")
                        .addTemplates(Template.newBuilder().setName("base").setMinDiskMib(1024))
                        .build());
    }

    @Override
    public void prepareTemplate(PrepareTemplateRequest request, StreamObserver<PrepareTemplateResponse> reply) {
        answer(request, reply, () -> {
            String captureId = request.getTemplate() + request.getSize().getMemoryMib();
            if (request.getBuild()) {
                builtTemplates.add(captureId);
            }
            return PrepareTemplateResponse.newBuilder()
                    .setCaptureId(builtTemplates.contains(captureId) ? captureId : "")
                    .build();
        });
    }

    @Override
    public void reserve(ReserveRequest request, StreamObserver<ReserveResponse> reply) {
        answer(request, reply, () -> {
            request.getSandboxIdsList().forEach(id -> require(!refused.contains(id), id));
            request.getSandboxIdsList().stream()
                    .filter(id -> !sandboxes.containsKey(id))
                    .forEach(id -> set(id, SandboxStatus.State.STARTING, ""));
            return ReserveResponse.getDefaultInstance();
        });
    }

    @Override
    public void capture(CaptureRequest request, StreamObserver<CaptureResponse> reply) {
        answer(request, reply, () -> {
            requireRunning(request.getSandboxId());
            require(!refused.contains(request.getCaptureId()), request.getCaptureId());
            captures.add(request.getCaptureId());
            capturedGuests.putIfAbsent(
                    request.getCaptureId(), guest(request.getSandboxId()).copy());
            return CaptureResponse.newBuilder().addAllPhases(phases).build();
        });
    }

    @Override
    public void releaseCapture(ReleaseCaptureRequest request, StreamObserver<ReleaseCaptureResponse> reply) {
        answer(request, reply, () -> {
            refused.add(request.getCaptureId());
            captures.remove(request.getCaptureId());
            capturedGuests.remove(request.getCaptureId());
            return ReleaseCaptureResponse.getDefaultInstance();
        });
    }

    @Override
    public void saveSnapshot(SaveSnapshotRequest request, StreamObserver<SaveSnapshotResponse> reply) {
        answer(request, reply, () -> {
            String vmId = request.getSandboxId();
            require(!refused.contains(request.getSnapshotId()), request.getSnapshotId());
            if (!snapshots.containsKey(request.getSnapshotId())) {
                requireRunning(vmId);
                if (sandboxes.get(vmId).getIdleMillis() < request.getMinIdleMillis()) {
                    throw Status.ABORTED.withDescription("it is not idle").asRuntimeException();
                }
                snapshots.put(request.getSnapshotId(), guest(vmId).copy());
                if (request.getFreeze()) {
                    vmsFrozenBySnapshot.put(request.getSnapshotId(), vmId);
                    set(vmId, SandboxStatus.State.FROZEN, "");
                }
            }
            return SaveSnapshotResponse.newBuilder().setAddedBytes(ADDED_BYTES).build();
        });
    }

    @Override
    public void deleteSnapshot(DeleteSnapshotRequest request, StreamObserver<DeleteSnapshotResponse> reply) {
        answer(request, reply, () -> {
            refused.add(request.getSnapshotId());
            snapshots.remove(request.getSnapshotId());
            String frozen = vmsFrozenBySnapshot.remove(request.getSnapshotId());
            if (frozen != null && isIn(frozen, SandboxStatus.State.FROZEN)) {
                set(frozen, SandboxStatus.State.RUNNING, "");
            }
            return DeleteSnapshotResponse.getDefaultInstance();
        });
    }

    @Override
    public void listStored(ListStoredRequest request, StreamObserver<ListStoredResponse> reply) {
        answer(
                request,
                reply,
                () -> ListStoredResponse.newBuilder()
                        .addAllSnapshotIds(snapshots.keySet())
                        .addAllCaptureIds(captures)
                        .build());
    }

    @Override
    public void restore(RestoreRequest request, StreamObserver<RestoreResponse> reply) {
        answer(request, reply, () -> {
            String vmId = request.getSandboxId();
            String sourceId = request.getCaptureId() + request.getSnapshotId();
            require(sandboxes.containsKey(vmId), vmId);
            if (isIn(vmId, SandboxStatus.State.STARTING)) {
                FakeGuest source = (request.getSnapshotId().isEmpty() ? capturedGuests : snapshots).get(sourceId);
                require(source != null || builtTemplates.contains(sourceId), sourceId);
                if (source != null) {
                    guests.put(vmId, source.copy());
                }
                restores.put(vmId, request);
                networks.put(vmId, request.getNetwork());
                set(vmId, SandboxStatus.State.RUNNING, "");
            }
            return RestoreResponse.newBuilder().addAllPhases(phases).build();
        });
    }

    @Override
    public void destroy(DestroyRequest request, StreamObserver<DestroyResponse> reply) {
        answer(request, reply, () -> {
            refused.add(request.getSandboxId());
            sandboxes.remove(request.getSandboxId());
            return DestroyResponse.getDefaultInstance();
        });
    }

    @Override
    public void inspect(InspectRequest request, StreamObserver<InspectResponse> reply) {
        answer(request, reply, () -> {
            require(sandboxes.containsKey(request.getSandboxId()), request.getSandboxId());
            return InspectResponse.newBuilder()
                    .setStatus(withNetwork(sandboxes.get(request.getSandboxId())))
                    .setSharedMemoryBytes(8192)
                    .setPrivateMemoryBytes(4096)
                    .setAbsentBytes(2048)
                    .setPageFaults(5)
                    .setVmmReason("there is no KVM")
                    .build();
        });
    }

    @Override
    public void listSandboxes(ListSandboxesRequest request, StreamObserver<ListSandboxesResponse> reply) {
        listings.incrementAndGet();
        List<SandboxStatus> listed =
                sandboxes.values().stream().map(this::withNetwork).toList();
        answer(
                request,
                reply,
                () -> ListSandboxesResponse.newBuilder().addAllSandboxes(listed).build());
    }

    @Override
    public void configureNetwork(ConfigureNetworkRequest request, StreamObserver<ConfigureNetworkResponse> reply) {
        answer(request, reply, () -> {
            requireRunning(request.getSandboxId());
            NetworkSettings current = networks.get(request.getSandboxId());
            if (current == null) {
                throw Status.UNIMPLEMENTED.withDescription("it has no network").asRuntimeException();
            }
            if (request.getNetwork().getRevision() > current.getRevision()) {
                networks.put(request.getSandboxId(), request.getNetwork());
            }
            return ConfigureNetworkResponse.getDefaultInstance();
        });
    }

    @Override
    public void listDenials(ListDenialsRequest request, StreamObserver<ListDenialsResponse> reply) {
        answer(request, reply, () -> {
            require(sandboxes.containsKey(request.getSandboxId()), request.getSandboxId());
            return ListDenialsResponse.newBuilder()
                    .addAllDenials(denials.getOrDefault(request.getSandboxId(), List.of()))
                    .build();
        });
    }

    @Override
    public void measureStorage(MeasureStorageRequest request, StreamObserver<MeasureStorageResponse> reply) {
        answer(
                request,
                reply,
                () -> MeasureStorageResponse.newBuilder()
                        .addAllTenants(storage.values())
                        .build());
    }

    @Override
    public void callGuest(CallGuestRequest request, StreamObserver<Response> reply) {
        answer(request, reply, () -> {
            requireRunning(request.getSandboxId());
            setIdle(request.getSandboxId(), Duration.ZERO);
            return guest(request.getSandboxId()).answer(request.getRequest());
        });
    }

    private SandboxStatus withNetwork(SandboxStatus status) {
        NetworkSettings network = networks.get(status.getSandboxId());
        return network == null
                ? status
                : status.toBuilder().setNetworkRevision(network.getRevision()).build();
    }

    private void requireRunning(String sandboxId) {
        SandboxStatus status = sandboxes.get(sandboxId);
        require(status != null, sandboxId);
        if (status.getState() == SandboxStatus.State.FAILED) {
            throw Status.FAILED_PRECONDITION.withDescription(status.getReason()).asRuntimeException();
        }
        if (status.getState() == SandboxStatus.State.FROZEN) {
            throw Status.ABORTED.withDescription("it is frozen").asRuntimeException();
        }
    }

    private boolean isIn(String vmId, SandboxStatus.State state) {
        return sandboxes.getOrDefault(vmId, SandboxStatus.getDefaultInstance()).getState() == state;
    }

    private static void require(boolean known, String id) {
        if (!known) {
            throw Status.NOT_FOUND.withDescription("this host has no " + id).asRuntimeException();
        }
    }

    private <T> void answer(Object request, StreamObserver<T> reply, Supplier<T> work) {
        try {
            before.accept(request);
            T result;
            synchronized (this) {
                result = work.get();
            }
            after.accept(request);
            reply.onNext(result);
            reply.onCompleted();
        } catch (StatusRuntimeException e) {
            reply.onError(e);
        }
    }
}
