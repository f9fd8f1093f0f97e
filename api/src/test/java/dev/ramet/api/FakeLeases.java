package dev.ramet.api;

import dev.ramet.proto.host.HeartbeatRequest;
import dev.ramet.proto.host.HeartbeatResponse;
import dev.ramet.proto.host.HostDescription;
import dev.ramet.proto.host.LeasesGrpc;
import io.grpc.stub.StreamObserver;

/** The heartbeat of a single machine's hostd. */
final class FakeLeases extends LeasesGrpc.LeasesImplBase {
    @Override
    public void heartbeat(HeartbeatRequest request, StreamObserver<HeartbeatResponse> reply) {
        reply.onNext(HeartbeatResponse.newBuilder()
                .setDescription(HostDescription.newBuilder().setHostId("host1").setVmm("qemu"))
                .setServing(true)
                .build());
        reply.onCompleted();
    }
}
