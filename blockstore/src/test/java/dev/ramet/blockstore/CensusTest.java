package dev.ramet.blockstore;

import static dev.ramet.blockstore.Fixtures.BLOCK;
import static dev.ramet.blockstore.Fixtures.CHUNK;
import static dev.ramet.blockstore.Fixtures.MIB;
import static dev.ramet.blockstore.Fixtures.checkpoint;
import static dev.ramet.blockstore.Fixtures.random;
import static dev.ramet.blockstore.Fixtures.storeWhole;
import static java.util.Map.entry;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class CensusTest extends StoreFixture {
    /** Far more than an image's five nodes take, and far less than a chunk of random data. */
    private static final long NODE_BYTES = BLOCK;

    private Census<String> census;
    private Disk disk;

    @BeforeEach
    void createDiskFromTemplate() throws IOException {
        census = store.newCensus();
        storeWhole(store, "template", "system", random(0, MIB));
        disk = store.createDisk("parent", "template", 64 * MIB);
    }

    @Test
    void aTemplateCountsForNobody() throws IOException {
        checkpoint(store, disk, "untouched", "alice");

        assertThat(exact("template", "untouched", "parent").values()).allMatch(bytes -> bytes < NODE_BYTES);
    }

    @Test
    void eachWrittenBlockCountsOnceAlsoAfterARestart() throws IOException {
        write(disk, 0, 1, 4 * BLOCK);
        write(disk, 2 * BLOCK, 2, 4 * BLOCK);
        write(disk, 10 * BLOCK + 1, 3, 1);
        disk.writeZeros(MIB, MIB);
        write(disk, MIB, 4, BLOCK);

        assertThat(exact("parent")).containsExactly(entry("parent", 8L * BLOCK));
        reopen();
        census = store.newCensus();
        assertThat(exact("parent")).containsExactly(entry("parent", 8L * BLOCK));
    }

    @Test
    void whatForksShareCountsForTheOldestThatIsLeft() throws IOException {
        write(disk, 0, 1, CHUNK);
        disk.seal("capture");
        write(store.createDisk("child", "capture", 64 * MIB), 0, 2, BLOCK);
        store.deleteImage("capture");

        assertThat(exact("parent", "child")).isEqualTo(Map.of("parent", (long) CHUNK, "child", (long) BLOCK));
        store.deleteDisk("parent");
        assertThat(exact("child")).containsExactly(entry("child", (long) CHUNK + BLOCK));
    }

    @Test
    void deletingAnAncestorFreesOnlyWhatNoDescendantNeeds() throws IOException {
        write(disk, MIB, 1, 8 * CHUNK);
        checkpoint(store, disk, "first", "alice");
        write(disk, MIB, 2, CHUNK);
        checkpoint(store, disk, "second", "alice");

        Map<String, Long> both = exact("first", "second", "parent");
        assertChunks(both.get("first"), 8);
        assertChunks(both.get("second"), 1);
        assertThat(both).containsEntry("parent", 0L);

        store.deleteImage("first");
        assertChunks(exact("second", "parent").get("second"), 8);
        store.deleteImage("second");
        store.collect(true);
        assertChunks(exact("parent").get("parent"), 8);
    }

    @Test
    void equalContentCountsOnceInATenantAndAgainInAnother() throws IOException {
        byte[] content = random(1, 4 * CHUNK);
        storeWhole(store, "original", "alice", content);
        storeWhole(store, "copy", "alice", content);
        storeWhole(store, "foreign", "bob", content);

        Map<String, Long> shares = exact("original", "copy", "foreign");

        assertChunks(shares.get("original"), 4);
        assertThat(shares).containsEntry("copy", 0L);
        assertChunks(shares.get("foreign"), 4);
    }

    @Test
    void theSharesAreWhatTheBatchesAddedAndNewClaimsNeedNoRecount() throws IOException {
        // More chunks than the set of counted ones begins with room for.
        for (int i = 0; i < 1000; i++) {
            write(disk, MIB + (long) i * CHUNK, i, BLOCK);
        }
        long addedBytes = checkpoint(store, disk, "first", "alice");
        census.take(claims("first"), true);
        write(disk, 0, -1, CHUNK);
        addedBytes += checkpoint(store, disk, "second", "alice");

        Census.Shares<String> shares = census.take(claims("first", "second"), true);

        assertThat(shares.recounted()).isFalse();
        assertThat(shares.bytes().get("first") + shares.bytes().get("second"))
                .isBetween(addedBytes * 98 / 100, addedBytes);
    }

    @Test
    void withoutARecountGrowthShowsAndADeletionDoesNot() throws IOException {
        storeWhole(store, "old", "alice", random(1, 2 * CHUNK));
        exact("old");
        store.deleteImage("old");
        storeWhole(store, "new", "alice", random(2, 3 * CHUNK));

        Map<String, Long> stale = census.take(claims("new"), false).bytes();

        assertChunks(stale.get("old"), 2);
        assertChunks(stale.get("new"), 3);
        assertThat(exact("new")).containsExactly(entry("new", stale.get("new")));
    }

    private Map<String, Long> exact(String... ids) throws IOException {
        return census.take(claims(ids), true).bytes();
    }

    /** Each id claims the image or the disk that has it. */
    private static SequencedMap<String, Census.Claim> claims(String... ids) {
        SequencedMap<String, Census.Claim> claims = new LinkedHashMap<>();
        for (String id : ids) {
            claims.put(id, new Census.Claim(List.of(id), List.of(id)));
        }
        return claims;
    }

    private static void write(Disk target, long offset, int seed, int length) throws IOException {
        target.write(offset, ByteBuffer.wrap(random(seed, length)));
    }

    private static void assertChunks(@Nullable Long bytes, long chunks) {
        assertThat(bytes).isBetween(chunks * CHUNK, chunks * CHUNK + NODE_BYTES);
    }
}
