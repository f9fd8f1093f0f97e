package dev.ramet.activities.bucket;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.catalog.Catalog;
import dev.ramet.activities.fixtures.OnEachEngine;
import dev.ramet.activities.hosts.HostClient;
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
import dev.ramet.proto.trust.MutualTls;
import dev.ramet.workflows.bucket.CollectBucket;
import io.grpc.Server;
import io.grpc.Status;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The order of the calls, against hosts that are fakes. blockstore's tests have what the calls do. */
class BucketCollectionTest extends OnEachEngine {
    private static final String TOKEN = "host-token";
    private static final CollectBucket.Request REQUEST = new CollectBucket.Request("s3://ramet");

    private final Map<String, Host> live = new ConcurrentHashMap<>();
    private final List<String> deletedPacks = new CopyOnWriteArrayList<>();
    private volatile CondemnPacksRequest condemnation;
    private volatile Runnable afterCondemning = () -> {};
    private Instant now = Instant.parse("2026-01-01T00:00:00Z");
    private Catalog catalog;
    private BucketCollection collection;
    private Host worker;
    private Host other;

    private final class Host extends HostBucketGrpc.HostBucketImplBase {
        final Set<String> pins = ConcurrentHashMap.newKeySet();
        final Server server = NettyServerBuilder.forAddress(
                        new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), MutualTls.forHostd(TOKEN))
                .addService(this)
                .build();
        final HostClient client;
        volatile String bucket = REQUEST.bucket();
        volatile boolean answers = true;

        Host() throws IOException {
            client = new HostClient("127.0.0.1:" + server.start().getPort(), TOKEN);
        }

        @Override
        public void describeBucket(DescribeBucketRequest request, StreamObserver<BucketDescription> reply) {
            answer(reply, BucketDescription.newBuilder().setBucket(bucket).build());
        }

        @Override
        public void listPins(ListPinsRequest request, StreamObserver<ListPinsResponse> reply) {
            answer(reply, ListPinsResponse.newBuilder().addAllPacks(pins).build());
        }

        @Override
        public void listBucketSnapshots(
                ListBucketSnapshotsRequest request, StreamObserver<ListBucketSnapshotsResponse> reply) {
            answer(
                    reply,
                    ListBucketSnapshotsResponse.newBuilder()
                            .addSnapshotIds("kept")
                            .addSnapshotIds("deleted")
                            .build());
        }

        @Override
        public void condemnPacks(CondemnPacksRequest request, StreamObserver<CondemnPacksResponse> reply) {
            condemnation = request;
            afterCondemning.run();
            answer(
                    reply,
                    CondemnPacksResponse.newBuilder()
                            .putAllUnneededPacks(Map.of("garbage", 10L, "late", 200L))
                            .setStoredPacks(3)
                            .setStoredBytes(3210)
                            .build());
        }

        @Override
        public void deletePacks(DeletePacksRequest request, StreamObserver<DeletePacksResponse> reply) {
            deletedPacks.addAll(request.getPacksList());
            answer(reply, DeletePacksResponse.getDefaultInstance());
        }

        private <T> void answer(StreamObserver<T> reply, T value) {
            if (answers) {
                reply.onNext(value);
                reply.onCompleted();
            } else {
                reply.onError(Status.UNAVAILABLE.asException());
            }
        }
    }

    @BeforeEach
    void start(@TempDir Path folder) throws IOException {
        catalog = new Catalog(newCatalog(folder.resolve("catalog.db")), () -> now);
        worker = new Host();
        other = new Host();
        live.put("worker", worker);
        BucketHosts hosts = new BucketHosts(() -> List.copyOf(live.keySet()), id -> live.get(id).client);
        collection = new BucketCollection(catalog.database(), "deleted"::equals, hosts, () -> now);
    }

    @AfterEach
    void stop() {
        for (Host host : List.of(worker, other)) {
            host.client.close();
            host.server.shutdownNow();
        }
        catalog.close();
    }

    @Test
    void aPinCountsThatAppearsAfterTheCondemnationOnAHostThatHasJustJoined() {
        worker.pins.add("early");
        other.pins.add("late");
        afterCondemning = () -> live.put("other", other);

        assertThat(collection.collectBucket(REQUEST, "worker")).isEqualTo(new CollectBucket.Result(1, 1, 10, 2, 3200));

        assertThat(condemnation.getUnwantedSnapshotIdsList()).containsExactly("deleted");
        assertThat(condemnation.getPinnedPacksList()).containsExactly("early");
        assertThat(deletedPacks).containsExactly("garbage");
        assertThat(collection.isDue(REQUEST.bucket(), Duration.ofHours(1))).isFalse();
        now = now.plus(Duration.ofHours(1));
        assertThat(collection.isDue(REQUEST.bucket(), Duration.ofHours(1))).isTrue();
    }

    @Test
    void aHostThatFallsSilentKeepsEveryPack() {
        live.put("other", other);
        afterCondemning = () -> other.answers = false;

        assertThatThrownBy(() -> collection.collectBucket(REQUEST, "worker"))
                .hasMessageContaining("Host other: The host is not answering");

        assertThat(deletedPacks).isEmpty();
        assertThat(collection.isDue(REQUEST.bucket(), Duration.ofHours(1))).isTrue();
    }

    @Test
    void aHostWithoutTheBucketStopsItBeforeAnythingIsCondemned() {
        live.put("other", other);
        other.bucket = "";

        assertThatThrownBy(() -> collection.chooseBucketCollector(REQUEST))
                .hasMessageContaining("Host other has no bucket, and api has s3://ramet");
        assertThatThrownBy(() -> collection.collectBucket(REQUEST, "worker")).isInstanceOf(ProblemException.class);

        assertThat(condemnation).isNull();
    }
}
