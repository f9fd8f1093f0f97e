package dev.ramet.hostd.rpc;

import dev.ramet.blockstore.BlockStore;
import dev.ramet.blockstore.BucketTier;
import dev.ramet.blockstore.bucket.BucketCollector;
import dev.ramet.hostd.failure.HostException;
import dev.ramet.hostd.garbage.GarbageCollector;
import dev.ramet.hostd.snapshot.SharedSnapshots;
import dev.ramet.proto.host.BucketDescription;
import dev.ramet.proto.host.CondemnPacksRequest;
import dev.ramet.proto.host.CondemnPacksResponse;
import dev.ramet.proto.host.DeletePacksRequest;
import dev.ramet.proto.host.DeletePacksResponse;
import dev.ramet.proto.host.DescribeBucketRequest;
import dev.ramet.proto.host.HostBucketGrpc;
import dev.ramet.proto.host.ListBucketSnapshotsRequest;
import dev.ramet.proto.host.ListBucketSnapshotsResponse;
import dev.ramet.proto.host.ListPinsRequest;
import dev.ramet.proto.host.ListPinsResponse;
import io.grpc.stub.StreamObserver;
import java.util.Set;

/** The calls of bucket.proto. */
public final class BucketService extends HostBucketGrpc.HostBucketImplBase {
    private final String url;
    private final BlockStore blocks;
    private final SharedSnapshots snapshots;
    private final GarbageCollector garbage;

    /** {@code url} is empty if the store has no bucket. */
    public BucketService(String url, BlockStore blocks, SharedSnapshots snapshots, GarbageCollector garbage) {
        this.url = url;
        this.blocks = blocks;
        this.snapshots = snapshots;
        this.garbage = garbage;
    }

    @Override
    public void describeBucket(DescribeBucketRequest request, StreamObserver<BucketDescription> observer) {
        Replies.answer(observer, "describe the bucket", () -> {
            BucketDescription.Builder description =
                    BucketDescription.newBuilder().setBucket(url);
            blocks.bucket()
                    .map(BucketTier::traffic)
                    .ifPresent(traffic -> description
                            .setFetchedBytes(traffic.fetchedBytes())
                            .setUploadedBytes(traffic.uploadedBytes())
                            .setRequests(traffic.requests())
                            .setSnapshotsNotUploaded(snapshots.notUploaded().size()));
            return description.build();
        });
    }

    @Override
    public void listPins(ListPinsRequest request, StreamObserver<ListPinsResponse> observer) {
        Replies.answer(observer, "list the pins", () -> {
            BucketTier tier = tier();
            if (request.getCollect()) {
                var _ = garbage.collectNow(false);
            }
            return ListPinsResponse.newBuilder().addAllPacks(tier.pins()).build();
        });
    }

    @Override
    public void listBucketSnapshots(
            ListBucketSnapshotsRequest request, StreamObserver<ListBucketSnapshotsResponse> observer) {
        Replies.answer(
                observer,
                "list the bucket's snapshots",
                () -> ListBucketSnapshotsResponse.newBuilder()
                        .addAllSnapshotIds(tier().collector().snapshotIds())
                        .build());
    }

    @Override
    public void condemnPacks(CondemnPacksRequest request, StreamObserver<CondemnPacksResponse> observer) {
        Replies.answer(observer, "find the bucket's garbage", () -> {
            BucketCollector.Verdict verdict = tier().collector()
                    .condemn(
                            Set.copyOf(request.getUnwantedSnapshotIdsList()), Set.copyOf(request.getPinnedPacksList()));
            return CondemnPacksResponse.newBuilder()
                    .putAllUnneededPacks(verdict.unneeded())
                    .setStoredPacks(verdict.storedPacks())
                    .setStoredBytes(verdict.storedBytes())
                    .build();
        });
    }

    @Override
    public void deletePacks(DeletePacksRequest request, StreamObserver<DeletePacksResponse> observer) {
        Replies.answer(observer, "delete packs", () -> {
            tier().collector().delete(Set.copyOf(request.getPacksList()));
            return DeletePacksResponse.getDefaultInstance();
        });
    }

    private BucketTier tier() {
        return blocks.bucket()
                .orElseThrow(() -> new HostException(HostException.Kind.INVALID, "this host has no bucket"));
    }
}
