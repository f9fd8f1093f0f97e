package dev.ramet.activities.hosts;

import dev.ramet.activities.ProblemException;
import dev.ramet.proto.guest.Request;
import dev.ramet.proto.guest.Response;
import dev.ramet.proto.host.CallGuestRequest;
import dev.ramet.proto.host.CaptureRequest;
import dev.ramet.proto.host.ConfigureNetworkRequest;
import dev.ramet.proto.host.DeleteSnapshotRequest;
import dev.ramet.proto.host.Denial;
import dev.ramet.proto.host.DescribeRequest;
import dev.ramet.proto.host.DestroyRequest;
import dev.ramet.proto.host.HeartbeatRequest;
import dev.ramet.proto.host.HeartbeatResponse;
import dev.ramet.proto.host.HostDescription;
import dev.ramet.proto.host.HostGrpc;
import dev.ramet.proto.host.InspectRequest;
import dev.ramet.proto.host.InspectResponse;
import dev.ramet.proto.host.LeasesGrpc;
import dev.ramet.proto.host.ListDenialsRequest;
import dev.ramet.proto.host.ListSandboxesRequest;
import dev.ramet.proto.host.ListStoredRequest;
import dev.ramet.proto.host.ListStoredResponse;
import dev.ramet.proto.host.MeasureStorageRequest;
import dev.ramet.proto.host.PhaseTime;
import dev.ramet.proto.host.PrepareTemplateRequest;
import dev.ramet.proto.host.ReleaseCaptureRequest;
import dev.ramet.proto.host.ReserveRequest;
import dev.ramet.proto.host.RestoreRequest;
import dev.ramet.proto.host.SandboxStatus;
import dev.ramet.proto.host.SaveSnapshotRequest;
import dev.ramet.proto.host.Size;
import dev.ramet.proto.host.TenantStorage;
import dev.ramet.proto.host.UnreserveRequest;
import dev.ramet.proto.trust.HostHeader;
import dev.ramet.proto.trust.MutualTls;
import dev.ramet.workflows.Problem;
import dev.ramet.workflows.ProblemCode;
import io.grpc.Channel;
import io.grpc.Grpc;
import io.grpc.ManagedChannel;
import io.grpc.ManagedChannelBuilder;
import io.grpc.Metadata;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.stub.AbstractStub;
import io.grpc.stub.MetadataUtils;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.stream.Stream;
import javax.net.ssl.SSLException;

/** Calls one hostd. Every call has a deadline, and fails with a {@link ProblemException}. */
public final class HostClient implements AutoCloseable {
    public static final String VM_ABSENT = "its host no longer has it";
    private static final String HOST_LOST = "its host was lost: it did not answer for longer than its lease";
    private static final String BUCKET_IS_DOWN = "The bucket is not answering";
    private static final Duration KEEP_ALIVE = Duration.ofSeconds(10);
    private static final Duration QUERY_TIMEOUT = Duration.ofSeconds(5);
    private static final Duration INSPECT_TIMEOUT = Duration.ofSeconds(30);
    private static final Duration STEP_TIMEOUT = Duration.ofMinutes(3);
    private static final Duration BUILD_TIMEOUT = Duration.ofMinutes(25);
    /** For the calls that move a whole sandbox's memory and disk to or from the store. */
    private static final Duration TRANSFER_TIMEOUT = Duration.ofHours(2);

    /** Room for the ids of two million snapshots. */
    private static final int MAX_ANSWER_BYTES = 64 * 1024 * 1024;

    private final String address;
    private final ManagedChannel channel;
    private final HostGrpc.HostBlockingStub stub;

    private volatile boolean lost;

    public HostClient(String address, String token) {
        this(address, channelTo(address, token));
    }

    private HostClient(String address, ManagedChannelBuilder<?> builder) {
        this.address = address;
        channel = builder.build();
        stub = HostGrpc.newBlockingStub(channel);
    }

    /** Whichever other hostd comes to listen at that address refuses its calls. */
    public static HostClient ofClusterHost(String hostId, String address, String token) {
        Metadata headers = new Metadata();
        headers.put(HostHeader.HOST_ID, hostId);
        return new HostClient(
                address,
                channelTo(address, token)
                        .keepAliveTime(KEEP_ALIVE.toSeconds(), TimeUnit.SECONDS)
                        .intercept(MetadataUtils.newAttachHeadersInterceptor(headers)));
    }

    private static ManagedChannelBuilder<?> channelTo(String address, String token) {
        return Grpc.newChannelBuilder(address, MutualTls.forApi(token))
                .directExecutor()
                .maxInboundMessageSize(MAX_ANSWER_BYTES);
    }

    public String address() {
        return address;
    }

    /** Has the next call dial afresh. After a partition, TCP may take minutes to try an old connection again. */
    public void reconnect() {
        channel.enterIdle();
    }

    /** Ends the calls under way. From here on the host holds nothing, and whatever needs it fails. */
    public void markLost() {
        lost = true;
        close();
    }

    public boolean isLost() {
        return lost;
    }

    /** Why a VM that should be on this host is not. */
    public String absenceReason() {
        return lost ? HOST_LOST : VM_ABSENT;
    }

    public HostDescription describe() {
        return query(QUERY_TIMEOUT, host -> host.describe(DescribeRequest.getDefaultInstance()));
    }

    public InspectResponse inspect(String sandboxId) {
        return query(
                INSPECT_TIMEOUT,
                host -> host.inspect(
                        InspectRequest.newBuilder().setSandboxId(sandboxId).build()));
    }

    public List<SandboxStatus> listSandboxes() {
        if (lost) {
            return List.of();
        }
        return query(QUERY_TIMEOUT, host -> host.listSandboxes(ListSandboxesRequest.getDefaultInstance()))
                .getSandboxesList();
    }

    /** Empty if the host does not have the VM. */
    public Optional<SandboxStatus> statusOf(String vmId) {
        return listSandboxes().stream()
                .filter(status -> status.getSandboxId().equals(vmId))
                .findFirst();
    }

    public Response callGuest(String sandboxId, Request request) {
        CallGuestRequest call = CallGuestRequest.newBuilder()
                .setSandboxId(sandboxId)
                .setRequest(request)
                .build();
        try {
            return query(STEP_TIMEOUT, host -> host.callGuest(call));
        } catch (ProblemException refusal) {
            if (refusal.code() != ProblemCode.CAPACITY_EXCEEDED) {
                throw refusal;
            }
            // "Capacity exceeded" asks for a new key, under which a command would run a second time.
            throw new ProblemException(
                    ProblemCode.UNAVAILABLE,
                    "The host is busy (%s). Try again with the same idempotency key.".formatted(refusal.getMessage()));
        }
    }

    /** The template's capture, which is absent only if it is unbuilt and {@code build} is false. */
    public Optional<String> prepareTemplate(String template, Size size, boolean build) {
        PrepareTemplateRequest request = PrepareTemplateRequest.newBuilder()
                .setTemplate(template)
                .setSize(size)
                .setBuild(build)
                .build();
        String captureId =
                step(BUILD_TIMEOUT, host -> host.prepareTemplate(request)).getCaptureId();
        return captureId.isEmpty() ? Optional.empty() : Optional.of(captureId);
    }

    public void reserve(List<String> sandboxIds) {
        step(
                STEP_TIMEOUT,
                host -> host.reserve(
                        ReserveRequest.newBuilder().addAllSandboxIds(sandboxIds).build()));
    }

    /** Returns those that the host has room for. */
    public List<String> reserveSome(List<String> vmIds) {
        ReserveRequest request = ReserveRequest.newBuilder()
                .addAllSandboxIds(vmIds)
                .setPartial(true)
                .build();
        return query(QUERY_TIMEOUT, host -> host.reserve(request)).getSandboxIdsList();
    }

    public void unreserve(List<String> vmIds) {
        UnreserveRequest request =
                UnreserveRequest.newBuilder().addAllSandboxIds(vmIds).build();
        query(QUERY_TIMEOUT, host -> host.unreserve(request));
    }

    /** Asks for the host's state, and gives it the lease if there is one in the request. */
    public HeartbeatResponse heartbeat(HeartbeatRequest request) {
        return ask(LeasesGrpc::newBlockingStub, QUERY_TIMEOUT, leases -> leases.heartbeat(request));
    }

    public List<PhaseTime> capture(String sandboxId, String captureId) {
        return step(
                        STEP_TIMEOUT,
                        host -> host.capture(CaptureRequest.newBuilder()
                                .setSandboxId(sandboxId)
                                .setCaptureId(captureId)
                                .build()))
                .getPhasesList();
    }

    public void releaseCapture(String captureId) {
        if (lost) {
            return;
        }
        step(
                STEP_TIMEOUT,
                host -> host.releaseCapture(ReleaseCaptureRequest.newBuilder()
                        .setCaptureId(captureId)
                        .build()));
    }

    /** Returns the bytes that it added to the store. */
    public long saveSnapshot(SaveSnapshotRequest request) {
        return step(TRANSFER_TIMEOUT, host -> host.saveSnapshot(request)).getAddedBytes();
    }

    public void deleteSnapshot(String storedId) {
        step(
                STEP_TIMEOUT,
                host -> host.deleteSnapshot(DeleteSnapshotRequest.newBuilder()
                        .setSnapshotId(storedId)
                        .build()));
    }

    public ListStoredResponse listStored() {
        if (lost) {
            return ListStoredResponse.getDefaultInstance();
        }
        return query(INSPECT_TIMEOUT, host -> host.listStored(ListStoredRequest.getDefaultInstance()));
    }

    public List<PhaseTime> restore(RestoreRequest request) {
        return step(request.getSnapshotId().isEmpty() ? STEP_TIMEOUT : TRANSFER_TIMEOUT, host -> host.restore(request))
                .getPhasesList();
    }

    public void destroy(String sandboxId) {
        if (lost) {
            return;
        }
        step(
                STEP_TIMEOUT,
                host -> host.destroy(
                        DestroyRequest.newBuilder().setSandboxId(sandboxId).build()));
    }

    /** On return the settings, or later ones, are in force. */
    public void configureNetwork(ConfigureNetworkRequest request) {
        try {
            query(INSPECT_TIMEOUT, host -> host.configureNetwork(request));
        } catch (ProblemException refusal) {
            // Here UNIMPLEMENTED is about the VM, not about a snapshot.
            throw refusal.code() == ProblemCode.SNAPSHOT_UNUSABLE ? withoutNetwork() : refusal;
        }
    }

    /** The latest first. */
    public List<Denial> listDenials(String vmId) {
        ListDenialsRequest request =
                ListDenialsRequest.newBuilder().setSandboxId(vmId).build();
        return query(INSPECT_TIMEOUT, host -> host.listDenials(request)).getDenialsList();
    }

    public List<TenantStorage> measureStorage() {
        return query(STEP_TIMEOUT, host -> host.measureStorage(MeasureStorageRequest.getDefaultInstance()))
                .getTenantsList();
    }

    /** Calls one of hostd's other services. A late answer is {@code unavailable}. */
    public <S extends AbstractStub<S>, T> T ask(Function<Channel, S> service, Duration timeout, Function<S, T> call) {
        return query(
                timeout, host -> call.apply(service.apply(host.getChannel()).withDeadlineAfter(timeout)));
    }

    /** Such a failure ends its operation, but says nothing against another try. It is known by its stored text. */
    public static boolean isBucketOutage(Problem problem) {
        return problem.code() == ProblemCode.INTERNAL && problem.detail().startsWith(BUCKET_IS_DOWN);
    }

    /** The refusal to change the network of a VM that was started without one. */
    public static ProblemException withoutNetwork() {
        return new ProblemException(
                ProblemCode.CONFLICT,
                "The sandbox's VM was started without a network, by an earlier release or with networks turned off."
                        + " If the host has them now, pause and resume the sandbox, or fork it.");
    }

    @Override
    public void close() {
        channel.shutdownNow();
    }

    /** A call that the user may simply repeat if it is late. */
    private <T> T query(Duration timeout, Function<HostGrpc.HostBlockingStub, T> call) {
        return call(timeout, ProblemCode.UNAVAILABLE, call);
    }

    /** A lifecycle step. A late one fails its operation, since retries would multiply an already long wait. */
    private <T> T step(Duration timeout, Function<HostGrpc.HostBlockingStub, T> call) {
        return call(timeout, ProblemCode.INTERNAL, call);
    }

    private <T> T call(Duration timeout, ProblemCode whenLate, Function<HostGrpc.HostBlockingStub, T> call) {
        try {
            return call.apply(stub.withDeadlineAfter(timeout));
        } catch (StatusRuntimeException e) {
            if (e.getTrailers() != null && e.getTrailers().containsKey(HostHeader.BUCKET_OUTAGE)) {
                throw new ProblemException(
                        ProblemCode.INTERNAL,
                        "%s, so the operation was undone%s. (%s)"
                                .formatted(
                                        BUCKET_IS_DOWN,
                                        Problem.NEW_KEY_ADVICE,
                                        e.getStatus().getDescription()));
            }
            throw lost
                    ? new ProblemException(ProblemCode.SANDBOX_FAILED, HOST_LOST)
                    : translate(e.getStatus(), whenLate);
        }
    }

    private ProblemException translate(Status status, ProblemCode whenLate) {
        String detail = HostPaths.hide(Objects.requireNonNullElse(
                status.getDescription(), status.getCode().name()));
        // Only a status made on this side has a cause: the connection broke.
        if (status.getCode() == Status.Code.UNAVAILABLE
                || status.getCode() == Status.Code.CANCELLED
                || status.getCause() instanceof IOException) {
            // gRPC's own pause between connection attempts grows to two minutes, and hostd is back in seconds.
            channel.resetConnectBackoff();
            if (Stream.iterate(status.getCause(), Objects::nonNull, Throwable::getCause)
                    .anyMatch(SSLException.class::isInstance)) {
                detail = "no TLS session with hostd, which must be of this release and have the same host token";
            }
            return new ProblemException(
                    ProblemCode.UNAVAILABLE, "The host is not answering (%s). Try again.".formatted(detail));
        }
        return switch (status.getCode()) {
            case INVALID_ARGUMENT -> new ProblemException(ProblemCode.INVALID_REQUEST, detail);
            case NOT_FOUND -> new ProblemException(ProblemCode.SANDBOX_NOT_FOUND, detail);
            case FAILED_PRECONDITION -> new ProblemException(ProblemCode.SANDBOX_FAILED, detail);
            case ABORTED -> new ProblemException(ProblemCode.SANDBOX_PAUSED, detail);
            case DATA_LOSS ->
                new ProblemException(
                        ProblemCode.SNAPSHOT_UNUSABLE,
                        "The snapshot is damaged (%s). If its disk is whole, disk_only can still boot that."
                                .formatted(detail));
            case UNIMPLEMENTED ->
                new ProblemException(
                        ProblemCode.SNAPSHOT_UNUSABLE,
                        "This host cannot restore the snapshot's memory (%s). Use disk_only to boot its disk."
                                .formatted(detail));
            case RESOURCE_EXHAUSTED -> new ProblemException(ProblemCode.CAPACITY_EXCEEDED, detail);
            case DEADLINE_EXCEEDED ->
                new ProblemException(whenLate, "The host or the guest did not answer in time: " + detail);
            default ->
                new ProblemException(
                        ProblemCode.INTERNAL, "The host reported %s: %s".formatted(status.getCode(), detail));
        };
    }
}
