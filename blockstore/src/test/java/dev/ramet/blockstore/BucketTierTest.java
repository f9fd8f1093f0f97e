package dev.ramet.blockstore;

import static dev.ramet.blockstore.Fixtures.BLOCK;
import static dev.ramet.blockstore.Fixtures.CHUNK;
import static dev.ramet.blockstore.Fixtures.MIB;
import static dev.ramet.blockstore.Fixtures.assertHolds;
import static dev.ramet.blockstore.Fixtures.random;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ramet.blockstore.bucket.Bucket;
import dev.ramet.blockstore.bucket.BucketAddress;
import dev.ramet.blockstore.bucket.S3Bucket;
import dev.ramet.blockstore.file.Parallel;
import dev.ramet.blockstore.file.Task;
import dev.ramet.s3.Relay;
import dev.ramet.s3.S3Server;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

class BucketTierTest extends BucketFixture {
    @Test
    void anotherHostFetchesOnlyWhatItReadsAndReadsAheadInAScan() throws IOException {
        byte[] content = random(1, 24 * MIB);
        new Host().save("one", content);
        Host other = new Host();

        assertThat(other.tier.find("one").orElseThrow().record()).isEqualTo(UTF_8.encode("one"));
        BlockSource image = other.fetch("one");
        assertThat(other.fetchedBytes()).isLessThan(CHUNK);
        for (int offset = BLOCK; offset < content.length; offset += 3 * MIB) {
            Fixtures.assertSame(
                    Fixtures.read(image, offset, BLOCK), Arrays.copyOfRange(content, offset, offset + BLOCK));
        }
        assertThat(other.fetchedBytes()).isBetween(8L * CHUNK, 9L * CHUNK);

        long requests = other.tier.traffic().requests();
        for (int offset = 0; offset < content.length; offset += CHUNK) {
            Fixtures.assertSame(
                    Fixtures.read(image, offset, CHUNK), Arrays.copyOfRange(content, offset, offset + CHUNK));
        }
        assertThat(other.tier.traffic().requests() - requests).isLessThan(content.length / CHUNK / 8);
        assertThat(other.fetchedBytes()).isLessThan(25L * MIB);
        assertThat(Files.size(other.home.resolve("bucket/cache"))).isBetween((long) MIB, (long) CACHE_BYTES);
        assertHolds(image, content);
    }

    @Test
    void savesStayIncrementalAcrossHostsAndRestartsAndOutliveTheirAncestors() throws IOException {
        byte[] content = random(2, 6 * MIB);
        Host first = new Host();
        first.store.importImage("template", "system", new MemoryDevice(content));
        Disk disk = first.store.createDisk("vm", "template", content.length);
        Fixtures.write(disk, content, 0, random(3, MIB));
        first.save("one", disk);
        assertThat(keys("packs/system/")).hasSize(1);

        Host second = new Host();
        Fixtures.write(second.restore("one"), content, 5 * MIB, random(4, BLOCK));
        second.restart();
        second.save("two", second.store.disk("vm").orElseThrow());

        assertThat(second.uploadedBytes()).isLessThan(3L * BLOCK);
        assertThat(second.fetchedBytes()).isLessThan(CHUNK);
        second.delete("one");
        collect(second, Set.of());
        assertInBucket("two", content);
    }

    @Test
    void relativesThatAreSavedAtOnceUploadWhatTheyShareOnce() throws IOException {
        Host host = new Host();
        byte[] content = random(5, 10 * MIB);
        List<Task> saves = new ArrayList<>();
        for (String id : List.of("a", "b", "c", "d")) {
            Fixtures.storeWhole(host.store, id, "acme", content);
            saves.add(() -> host.publish(id));
        }

        Parallel.run(saves.size(), saves);

        assertThat(host.uploadedBytes()).isBetween(10L * MIB, 11L * MIB);
        assertInBucket("d", content);
    }

    @Test
    void twoTenantsShareNoChunk() throws IOException {
        Host host = new Host();
        byte[] content = random(6, MIB);
        host.save("one", content);
        Fixtures.storeWhole(host.store, "two", "other", content);

        host.tier.publish("two", "other", List.of("two"), new byte[0]);

        assertThat(host.uploadedBytes()).isGreaterThan(2L * MIB);
        assertThat(host.tier.find("two").orElseThrow().packs().keySet())
                .isNotEmpty()
                .allMatch(name -> name.startsWith("other/"));
        assertThatThrownBy(() -> host.tier.publish("three", "other", List.of("one"), new byte[0]))
                .hasMessage("image one is not stored as chunks of other");
    }

    @Test
    void aHostMayReplaceItsOwnEntryButNotAnothers() throws IOException {
        Host host = new Host();
        host.save("one", random(7, CHUNK));
        host.store.deleteImage("one");
        host.save("one", random(8, CHUNK));

        assertThatThrownBy(() -> new Host().save("one", random(9, CHUNK)))
                .hasMessage("host host0 has already put snapshot one in the bucket");
        assertInBucket("one", random(8, CHUNK));
    }

    @Test
    void anOutageIsNeitherDamageNorAbsenceAndAStoreStartsAndCollectsDuringOne() throws IOException {
        byte[] content = random(10, MIB);
        new Host().save("one", content);
        Host other = new Host();
        other.fetch("one");
        other.relay.set(Relay.Mode.CUT);

        other.restart();
        other.store.collect(true);
        Parallel.run(
                3,
                List.of(
                        failing(() -> Fixtures.read(other.store.image("one"), 0, BLOCK)),
                        failing(() -> other.tier.find("absent")),
                        failing(() -> other.save("two", random(11, CHUNK)))));

        assertThat(other.store.isIntact("one")).isTrue();
        other.relay.set(Relay.Mode.OPEN);
        assertHolds(other.store.image("one"), content);
        assertThat(other.tier.find("two")).isEmpty();
        other.publish("two");
        assertInBucket("two", random(11, CHUNK));
    }

    @Test
    void aQueueOfSavesGivesUpOnASilentBucketWithinThirtySeconds() throws IOException {
        Host host = new Host();
        List<Task> saves = new ArrayList<>();
        for (int seed = 0; seed < 12; seed++) {
            String id = "save" + seed;
            Fixtures.storeWhole(host.store, id, "acme", random(seed / 2, CHUNK));
            saves.add(failing(() -> host.publish(id)));
        }
        Fixtures.storeWhole(host.store, "large", "acme", random(12, 9 * MIB));
        saves.add(failing(() -> host.publish("large")));
        assertThat(host.tier.has("large")).isFalse();
        host.relay.set(Relay.Mode.SILENT);
        long startNanos = System.nanoTime();

        Parallel.run(saves.size(), saves);

        assertThat(Duration.ofNanos(System.nanoTime() - startNanos)).isLessThan(Duration.ofSeconds(30));
        assertThat(host.pins()).isEmpty();
    }

    @Test
    void aMissingBucketIsAnOutageAndNotAMissingSnapshot() throws IOException {
        try (Relay relay = server.newRelay();
                Bucket wrong = new S3Bucket(
                        new BucketAddress("misspelt", "", relay.endpoint(), S3Server.REGION), S3Server.CREDENTIALS)) {
            assertThatThrownBy(() -> wrong.has("snapshots/one"))
                    .isInstanceOf(BucketUnavailableException.class)
                    .hasMessage("the bucket is unavailable: it answered 404 NoSuchBucket");
        }
    }

    @Test
    void aCorruptChunkFailsOnlyItsOwnReadsAndIsNotPassedOn() throws IOException {
        byte[] content = random(13, MIB);
        new Host().save("one", content);
        server.flipByte(keys("packs/").getFirst(), CHUNK + 1);
        Host other = new Host();
        BlockSource image = other.fetch("one");

        Fixtures.assertSame(Fixtures.read(image, 0, CHUNK), Arrays.copyOf(content, CHUNK));
        assertThatThrownBy(() -> Fixtures.read(image, CHUNK, BLOCK))
                .isInstanceOf(DamagedDataException.class)
                .hasMessageContaining("hash differs");

        other.save("two", content);
        assertThat(other.uploadedBytes()).isBetween((long) CHUNK, 2L * CHUNK);
        assertThat(Fixtures.read(image, CHUNK, BLOCK)).isEqualTo(Arrays.copyOfRange(content, CHUNK, CHUNK + BLOCK));
    }

    @Test
    void aCorruptEntryOrIndexIsRefused() throws IOException {
        Host host = new Host();
        host.save("one", random(14, CHUNK));
        String pack = keys("packs/").getFirst();
        String entry = keys("snapshots/").getFirst();
        server.put(entry + "x", server.get(entry));
        server.flipByte(pack, server.get(pack).length - 20);

        assertThatThrownBy(() -> new Host().fetch("one")).isInstanceOf(DamagedDataException.class);
        assertThatThrownBy(() -> host.tier.find("onex")).hasMessageContaining("it holds snapshot one");
        server.flipByte(entry, 30);
        assertThatThrownBy(() -> host.tier.find("one")).isInstanceOf(DamagedDataException.class);
    }

    @Test
    void theBucketStandsInForDamageToALocalPackOrToTheCache() throws IOException {
        byte[] content = random(15, MIB);
        Host host = new Host();
        host.save("one", content);
        Fixtures.flipByte(Fixtures.onlyFileIn(host.home.resolve("packs")), 1);
        Fixtures.assertSame(Fixtures.read(host.store.image("one"), 0, BLOCK), Arrays.copyOf(content, BLOCK));

        Fixtures.flipByte(host.home.resolve("bucket/cache"), 1);

        assertHolds(host.store.image("one"), content);
        assertThat(host.fetchedBytes()).isBetween(2L * CHUNK, 3L * CHUNK);
    }

    private static Task failing(Task task) {
        return () -> assertThatThrownBy(task::run).isInstanceOf(BucketUnavailableException.class);
    }
}
