package dev.ramet.activities.artifact;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.bucket.BucketAddress;
import dev.ramet.activities.bucket.BucketFiles;
import dev.ramet.activities.catalog.Catalog;
import dev.ramet.activities.fixtures.OnEachEngine;
import dev.ramet.s3.Relay;
import dev.ramet.s3.S3Server;
import dev.ramet.workflows.ProblemCode;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import software.amazon.awssdk.services.s3.model.S3Object;

/** Two replicas with one catalog and one prefix of a real S3 server, and no folder in common. */
class BucketArtifactsTest extends OnEachEngine {
    private static final String LARGE = "é".repeat(300_000);

    @TempDir
    Path folder;

    private final S3Server server = S3Server.shared();
    private final String prefix = S3Server.newPrefix();
    private Instant now = Instant.now();
    private Catalog catalog;
    private Relay relay;
    private BucketFiles bucket;
    private Artifacts first;
    private Artifacts second;

    @BeforeEach
    void open() throws IOException {
        catalog = new Catalog(newCatalog(folder.resolve("catalog.db")), () -> now);
        catalog.tenants().registerApiKey("one", "key", "secret one");
        catalog.tenants().registerApiKey("two", "key", "secret two");
        relay = server.newRelay();
        bucket = new BucketFiles(
                new BucketAddress(S3Server.BUCKET, prefix, relay.endpoint(), S3Server.REGION), S3Server.CREDENTIALS);
        first = new Artifacts(catalog.database(), folder.resolve("first"), bucket, () -> now);
        second = new Artifacts(catalog.database(), folder.resolve("second"), bucket, () -> now);
    }

    @AfterEach
    void close() throws IOException {
        bucket.close();
        relay.close();
        catalog.close();
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 600_000})
    void oneReplicaReadsWhatAnotherStoredForThatTenantOnly(int size) throws IOException {
        String id = upload(first, "x".repeat(size));

        assertThat(read(second, id)).isEqualTo("x".repeat(size));
        assertThatThrownBy(() -> second.describe("two", id)).hasMessageContaining("There is no artifact");
        first.prune();
        assertThat(folder.resolve("first")).doesNotExist();
    }

    @Test
    void damageIsFoundBeforeAnyByteIsGivenAndAnUploadMendsIt() throws IOException {
        String id = upload(first, LARGE);
        server.flipByte(keys().getFirst(), 500_000);

        assertThatThrownBy(() -> second.open("one", second.describe("one", id))).hasMessageContaining("damaged");

        upload(second, LARGE);
        pruneAfter(Duration.ofHours(2));
        assertThat(keys()).hasSize(1);
        assertThat(read(first, id)).isEqualTo(LARGE);
    }

    @Test
    void pruningKeepsWhatIsReferredToOrStoredAgain() throws IOException {
        Blob referred = first.store("one", bytesOf(LARGE));
        first.refer("one", "run", List.of(referred));
        String dropped = upload(first, "dropped");
        String again = upload(first, "again");

        pruneAfter(Duration.ofDays(8));
        upload(first, "again");
        pruneAfter(Duration.ofHours(2));

        assertThat(keys()).hasSize(2);
        assertThat(read(second, referred.artifactId())).isEqualTo(LARGE);
        assertThat(read(second, again)).isEqualTo("again");
        assertThatThrownBy(() -> first.describe("one", dropped)).hasMessageContaining("There is no artifact");
    }

    @Test
    void anOutageFailsTransfersButNoTransaction() throws IOException {
        Blob blob = first.store("one", bytesOf(LARGE));
        relay.set(Relay.Mode.CUT);

        first.refer("one", "run", List.of(blob));
        assertThat(relay.turnedAway()).isZero();
        assertThatThrownBy(() -> upload(first, "new"))
                .isInstanceOfSatisfying(ProblemException.class, BucketArtifactsTest::assertOutage);
        assertThatThrownBy(() -> first.open("one", blob))
                .isInstanceOfSatisfying(ProblemException.class, BucketArtifactsTest::assertOutage);

        relay.set(Relay.Mode.OPEN);
        pruneAfter(Duration.ofHours(2));
        assertThat(catalog.database()
                        .sql("SELECT COUNT(*) FROM artifact_objects")
                        .query(Integer.class)
                        .single())
                .isOne();
    }

    @Test
    void readersBeyondTheBudgetAreRefusedUntilOneCloses() throws IOException {
        String id = upload(first, "12345");
        ArtifactObjects objects =
                new ArtifactObjects(catalog.database(), bucket, Optional.empty(), () -> now, new DownloadBudget(9));

        try (InputStream held = objects.open("one", id, 5).orElseThrow()) {
            assertThatThrownBy(() -> objects.open("one", id, 5))
                    .isInstanceOfSatisfying(ProblemException.class, BucketArtifactsTest::assertOutage);
            assertThat(held).hasContent("12345");
        }

        try (InputStream next = objects.open("one", id, 5).orElseThrow()) {
            assertThatThrownBy(() -> objects.open("one", id, 5)).hasMessageContaining("Too many");
            assertThat(next).hasContent("12345");
        }
    }

    @Test
    void artifactsFromBeforeTheBucketAreMovedToIt() throws IOException {
        String id = upload(new Artifacts(catalog.database(), folder.resolve("first"), () -> now), LARGE);
        assertThat(read(first, id)).isEqualTo(LARGE);

        first.prune();

        assertThat(folder.resolve("first/v1/one")).isEmptyDirectory();
        assertThat(read(second, id)).isEqualTo(LARGE);
    }

    private static void assertOutage(ProblemException problem) {
        assertThat(problem.code()).isEqualTo(ProblemCode.UNAVAILABLE);
    }

    private void pruneAfter(Duration time) {
        now = now.plus(time);
        second.prune();
    }

    private List<String> keys() {
        return server.list(prefix + "artifacts/v1/one/").stream()
                .map(S3Object::key)
                .toList();
    }

    private static String upload(Artifacts replica, String text) throws IOException {
        return replica.upload("one", bytesOf(text)).artifactId();
    }

    private static String read(Artifacts replica, String id) throws IOException {
        try (InputStream content = replica.open("one", replica.describe("one", id))) {
            return new String(content.readAllBytes(), UTF_8);
        }
    }

    private static InputStream bytesOf(String text) {
        return new ByteArrayInputStream(text.getBytes(UTF_8));
    }
}
