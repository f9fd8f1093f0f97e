package dev.ramet.hostd.lease;

import dev.ramet.proto.host.HostGrpc;
import dev.ramet.proto.host.LeasesGrpc;
import dev.ramet.proto.trust.HostHeader;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.Status;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Refuses the calls that are for another host, and all work while this one has no lease. */
public final class LeaseCheck implements ServerInterceptor {
    /** What `hostd gc` asks, which knows no id. */
    private static final Set<String> OPEN_TO_OPERATORS = Set.of(
            HostGrpc.getCollectGarbageMethod().getFullMethodName(),
            HostGrpc.getListStoredMethod().getFullMethodName(),
            HostGrpc.getListSandboxesMethod().getFullMethodName());

    private final Lease lease;

    public LeaseCheck(Lease lease) {
        this.lease = lease;
    }

    @Override
    public <Q, A> ServerCall.Listener<Q> interceptCall(
            ServerCall<Q, A> call, Metadata headers, ServerCallHandler<Q, A> next) {
        String refusal = refusalOf(call.getMethodDescriptor().getFullMethodName(), headers.get(HostHeader.HOST_ID));
        if (refusal == null) {
            return next.startCall(call, headers);
        }
        call.close(Status.UNAVAILABLE.withDescription(refusal), new Metadata());
        return new ServerCall.Listener<>() {};
    }

    @Nullable
    String refusalOf(String method, @Nullable String addressee) {
        if (!lease.isRequired() || method.startsWith(LeasesGrpc.SERVICE_NAME + "/")) {
            return null;
        }
        if (addressee == null) {
            return OPEN_TO_OPERATORS.contains(method)
                    ? null
                    : "it is a cluster's, and api was not started with --ramet.hosts";
        }
        if (!addressee.equals(lease.hostId())) {
            return "another host has taken its address";
        }
        return lease.allowsWork() ? null : "its lease has lapsed";
    }
}
