package dev.ramet.blockstore;

import static dev.ramet.blockstore.Fixtures.MIB;
import static dev.ramet.blockstore.Fixtures.assertHolds;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ramet.blockstore.bucket.BucketAddress;
import dev.ramet.blockstore.bucket.BucketCollector;
import dev.ramet.blockstore.bucket.S3Bucket;
import dev.ramet.s3.Relay;
import dev.ramet.s3.S3Server;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.io.TempDir;
import software.amazon.awssdk.services.s3.model.S3Object;

/** Gives each test hosts that share a prefix of a real S3 server. A snapshot here is one image with the same id. */
abstract class BucketFixture {
    static final int CACHE_BYTES = 4 * MIB;

    @TempDir
    Path directory;

    final S3Server server = S3Server.shared();
    final String prefix = S3Server.newPrefix();
    private final List<Host> hosts = new ArrayList<>();

    final class Host {
        final Path home;
        final Relay relay = server.newRelay();
        final WatchedBucket bucket = new WatchedBucket(new S3Bucket(
                new BucketAddress(S3Server.BUCKET, prefix, relay.endpoint(), S3Server.REGION), S3Server.CREDENTIALS));
        BlockStore store;
        BucketTier tier;

        Host() throws IOException {
            home = directory.resolve("host" + hosts.size());
            open();
            hosts.add(this);
        }

        private void open() throws IOException {
            store = BlockStore.open(
                    home, new BucketTier.Settings(bucket, home.getFileName().toString(), CACHE_BYTES));
            tier = store.bucket().orElseThrow();
        }

        void restart() throws IOException {
            store.close();
            open();
        }

        void save(String id, byte[] content) throws IOException {
            Fixtures.storeWhole(store, id, "acme", content);
            publish(id);
        }

        void save(String id, Disk disk) throws IOException {
            Fixtures.checkpoint(store, disk, id, "acme");
            publish(id);
        }

        void publish(String id) throws IOException {
            tier.publish(id, "acme", List.of(id), id.getBytes(UTF_8));
        }

        BlockSource fetch(String id) throws IOException {
            assertThat(tier.adopt(tier.find(id).orElseThrow())).isTrue();
            return store.image(id);
        }

        /** The disk is all that keeps the snapshot's chunks here. */
        Disk restore(String id) throws IOException {
            long sizeBytes = fetch(id).sizeBytes();
            Disk disk = store.createDisk("vm", id, sizeBytes);
            store.deleteImage(id);
            return disk;
        }

        void delete(String id) throws IOException {
            store.deleteImage(id);
            tier.delete(id);
        }

        Set<String> pins() throws IOException {
            store.collect(false);
            return tier.pins();
        }

        long fetchedBytes() {
            return tier.traffic().fetchedBytes();
        }

        long uploadedBytes() {
            return tier.traffic().uploadedBytes();
        }
    }

    @AfterEach
    void closeHosts() throws IOException {
        for (Host host : hosts) {
            host.store.close();
            host.bucket.close();
            host.relay.close();
            assertThat(host.bucket.hasRunAll())
                    .as("every staged action has run")
                    .isTrue();
        }
    }

    /** As api does it. A host that is left out is lost. */
    void collect(Host worker, Set<String> unwanted, Host... live) throws IOException {
        finish(worker, worker.tier.collector().condemn(unwanted, pinsOf(live)), live);
    }

    void finish(Host worker, BucketCollector.Verdict verdict, Host... live) throws IOException {
        Set<String> doomed = new HashSet<>(verdict.unneeded().keySet());
        doomed.removeAll(pinsOf(live));
        worker.tier.collector().delete(doomed);
    }

    static Set<String> pinsOf(Host... live) throws IOException {
        Set<String> pins = new HashSet<>();
        for (Host host : live) {
            pins.addAll(host.pins());
        }
        return pins;
    }

    /** On a new host, so that only the bucket can supply it. */
    void assertInBucket(String id, byte[] content) throws IOException {
        assertHolds(new Host().fetch(id), content);
    }

    List<String> keys(String folder) {
        return server.list(prefix + "blocks/v1/" + folder).stream()
                .map(S3Object::key)
                .toList();
    }
}
