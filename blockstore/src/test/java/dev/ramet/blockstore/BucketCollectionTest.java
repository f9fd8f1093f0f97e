package dev.ramet.blockstore;

import static dev.ramet.blockstore.Fixtures.CHUNK;
import static dev.ramet.blockstore.Fixtures.assertHolds;
import static dev.ramet.blockstore.Fixtures.random;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ramet.blockstore.bucket.BucketCollector;
import java.io.IOException;
import java.util.Arrays;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BucketCollectionTest extends BucketFixture {
    private final byte[] content = random(1, 4 * CHUNK);
    private Host saver;
    private Host worker;

    @BeforeEach
    void saveOne() throws IOException {
        saver = new Host();
        worker = new Host();
        saver.save("one", content);
    }

    @Test
    void onlyWhatNothingNeedsGoesAndNoticesDoNotPileUp() throws IOException {
        for (int round = 0; round < 3; round++) {
            saver.save("deleted", random(10 + round, CHUNK));
            saver.delete("deleted");
            new Host().save("unwanted", random(20 + round, CHUNK));
            worker.tier.putHint("unwanted", new byte[1]);
            assertThat(worker.tier.collector().snapshotIds()).containsExactlyInAnyOrder("one", "unwanted");

            collect(worker, Set.of("unwanted"), saver, worker);

            assertThat(worker.tier.collector().snapshotIds()).containsExactly("one");
            assertThat(keys("packs/")).hasSize(1);
        }
        assertThat(keys("condemned/")).hasSize(1);
        assertThat(keys("claims/")).isEmpty();
        assertInBucket("one", content);
    }

    @Test
    void aDiskKeepsThePacksOfItsDeletedSnapshotAcrossARestart() throws IOException {
        Host reader = new Host();
        reader.restore("one");
        saver.delete("one");
        reader.restart();

        collect(worker, Set.of(), saver, reader);

        assertHolds(reader.store.disk("vm").orElseThrow(), content);
        reader.store.deleteDisk("vm");
        collect(worker, Set.of(), saver, reader);
        assertThat(keys("packs/")).isEmpty();
        assertThat(reader.home.resolve("bucket/indexes")).isEmptyDirectory();
    }

    @Test
    void aReaderThatComesAfterTheFirstPinsKeepsItsPacksAndSavesWithoutThem() throws IOException {
        Host reader = new Host();
        Set<String> firstPins = reader.pins();
        Disk disk = reader.restore("one");

        finish(worker, worker.tier.collector().condemn(Set.of("one"), firstPins), reader);

        String condemned = keys("packs/").getFirst();
        reader.save("two", disk);
        collect(worker, Set.of());
        assertThat(keys("packs/")).hasSize(1).doesNotContain(condemned);
        assertInBucket("two", content);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aReaderWhoseSnapshotGoesBeforeItsPinsCountGetsNothing(boolean beforeTheIndexes) throws IOException {
        Host reader = new Host();
        reader.bucket.before(
                beforeTheIndexes ? "tail packs/" : "has snapshots/one", () -> collect(worker, Set.of("one")));

        assertThat(reader.tier.adopt(reader.tier.find("one").orElseThrow())).isFalse();

        assertThat(reader.store.imageIds()).isEmpty();
        assertThat(reader.pins()).isEmpty();
    }

    /** The saver is not asked for pins, as if it had been given up for lost. */
    @ParameterizedTest
    @ValueSource(strings = {"put packs/", "put claims/", "list condemned/", "put snapshots/", "delete claims/"})
    void aSaveThatReusesOldPacksSurvivesAWholeCollectionAtAnyStep(String step) throws IOException {
        byte[] longer = Arrays.copyOf(content, 5 * CHUNK);
        longer[longer.length - 1] = 1;
        saver.bucket.before(step, () -> collect(worker, Set.of("one")));

        saver.save("two", longer);

        collect(worker, Set.of());
        assertInBucket("two", longer);
    }

    @ParameterizedTest
    @ValueSource(strings = {"list packs/", "list snapshots/", "put condemned/", "delete packs/"})
    void aCollectionSparesAWholeSaveAtAnyStep(String step) throws IOException {
        worker.tier.delete("one");
        worker.bucket.before(step, () -> saver.save("two", content));

        collect(worker, Set.of());

        assertInBucket("two", content);
    }

    @Test
    void aHostThatMissedEveryNoticeFindsItsPacksGone() throws IOException {
        collect(worker, Set.of("one"));
        new Host().save("other", random(2, CHUNK));
        collect(worker, Set.of("other"));

        saver.save("two", content);

        assertInBucket("two", content);
    }

    @Test
    void aCollectorThatWakesLateDeletesNothingThatCameSince() throws IOException {
        BucketCollector.Verdict stale = worker.tier.collector().condemn(Set.of("one"), Set.of());
        saver.save("two", content);
        collect(saver, Set.of(), saver);

        finish(worker, stale);
        worker.tier
                .collector()
                .delete(saver.tier.find("two").orElseThrow().packs().keySet());

        assertInBucket("two", content);
    }

    @ParameterizedTest
    @ValueSource(strings = {"put claims/", "put snapshots/"})
    void aSaveThatDiesLeavesNoSnapshotAndOnlyGarbage(String step) throws IOException {
        saver.bucket.before(step, BucketCollectionTest::crash);
        assertThatThrownBy(() -> saver.save("two", random(3, CHUNK))).hasMessage("crash");

        assertThat(worker.tier.find("two")).isEmpty();
        collect(worker, Set.of("two"));
        assertThat(keys("packs/")).hasSize(1);
        assertThat(keys("claims/")).isEmpty();
        assertInBucket("one", content);
    }

    @ParameterizedTest
    @ValueSource(strings = {"delete snapshots/", "put condemned/", "delete packs/"})
    void theNextCollectionFinishesOneThatDied(String step) throws IOException {
        worker.bucket.before(step, BucketCollectionTest::crash);
        assertThatThrownBy(() -> collect(worker, Set.of("one"))).hasMessage("crash");

        collect(worker, Set.of("one"));

        assertThat(keys("packs/")).isEmpty();
    }

    @Test
    void anEntryThatCannotBeReadStopsTheCollection() {
        server.flipByte(keys("snapshots/").getFirst(), 30);

        assertThatThrownBy(() -> collect(worker, Set.of())).hasMessageContaining("snapshots/one is corrupt");

        assertThat(keys("packs/")).hasSize(1);
    }

    private static void crash() throws IOException {
        throw new IOException("crash");
    }
}
