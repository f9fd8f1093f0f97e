package dev.ramet.api;

import dev.ramet.proto.host.InsightGrpc;
import dev.ramet.proto.host.MapMemoryRequest;
import dev.ramet.proto.host.MapMemoryResponse;
import dev.ramet.proto.host.MeasureSavingsRequest;
import dev.ramet.proto.host.MeasureSavingsResponse;
import io.grpc.stub.StreamObserver;

/** The figures of a {@link FakeHost}, which has no pages. */
final class FakeInsight extends InsightGrpc.InsightImplBase {
    @Override
    public void mapMemory(MapMemoryRequest request, StreamObserver<MapMemoryResponse> reply) {
        reply.onNext(MapMemoryResponse.newBuilder()
                .setPageCount(8)
                .setPagesPerCell(8)
                .addSharedPages(3)
                .addPrivatePages(2)
                .addAbsentPages(1)
                .build());
        reply.onCompleted();
    }

    @Override
    public void measureSavings(MeasureSavingsRequest request, StreamObserver<MeasureSavingsResponse> reply) {
        reply.onNext(MeasureSavingsResponse.newBuilder()
                .setMemoryUnsharedBytes(900)
                .setMemoryActualBytes(300)
                .setStorageUnsharedBytes(50)
                .setStorageActualBytes(40)
                .build());
        reply.onCompleted();
    }
}
