package dev.ramet.activities.artifact;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ramet.activities.catalog.Catalog;
import dev.ramet.activities.fixtures.OnEachEngine;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ArtifactsTest extends OnEachEngine {
    private static final String LARGE = "é".repeat(300_000);

    @TempDir
    Path folder;

    private Instant now = Instant.now();
    private Catalog catalog;
    private Artifacts artifacts;

    @BeforeEach
    void open() {
        catalog = new Catalog(newCatalog(folder.resolve("catalog.db")), () -> now);
        catalog.tenants().registerApiKey("one", "key", "secret one");
        catalog.tenants().registerApiKey("two", "key", "secret two");
        artifacts = new Artifacts(catalog.database(), folder.resolve("artifacts"), () -> now);
    }

    @AfterEach
    void close() {
        catalog.close();
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 4096, 4097, 600_000})
    void aFileIsTheSameBlobHoweverItIsSent(int size) throws IOException {
        String text = "x".repeat(size);
        Map<String, Object> given = Map.of(
                "text", text,
                "encoded", Map.of("base64", Base64.getEncoder().encodeToString(text.getBytes(UTF_8))),
                "uploaded",
                        Map.of(
                                "artifact_id",
                                artifacts.upload("one", bytesOf(text)).artifactId()));

        Map<String, Blob> files = new InputFiles(artifacts).admit("one", "files", given);

        assertThat(files.values()).hasSize(3).containsOnly(files.get("text"));
        assertThat(files.get("text").artifactId() == null).isEqualTo(size <= 4096);
        assertThat(artifacts.open("one", files.get("text"))).hasContent(text);
    }

    @Test
    void tenantsShareNothing() throws IOException {
        String id = artifacts.upload("one", bytesOf(LARGE)).artifactId();

        assertThat(artifacts.upload("two", bytesOf(LARGE)).artifactId()).isNotEqualTo(id);
        assertThatThrownBy(() -> artifacts.describe("two", id)).hasMessageContaining("no artifact");
        assertThatThrownBy(() -> artifacts.describe("two", "../one/" + id)).hasMessageContaining("no artifact");
    }

    @Test
    void anArtifactGoesOnceItIsOldAndItsLastOwnerHasGone() throws IOException {
        Blob blob = artifacts.store("one", bytesOf(LARGE));
        artifacts.prune();
        artifacts.refer("one", "first", List.of(blob, blob));
        artifacts.refer("one", "second", List.of(blob));
        now = now.plus(Duration.ofDays(8));

        artifacts.release("one", "first");
        artifacts.prune();
        assertThat(artifacts.open("one", blob)).hasBinaryContent(LARGE.getBytes(UTF_8));

        artifacts.release("one", "second");
        artifacts.prune();
        assertThat(storedFiles()).isEmpty();
        assertThatThrownBy(() -> artifacts.refer("one", "third", List.of(blob))).hasMessageContaining("no artifact");
    }

    @Test
    void anUploadThatBreaksOffLeavesNothing() throws IOException {
        InputStream broken = new SequenceInputStream(bytesOf(LARGE), closedStream());

        assertThatThrownBy(() -> artifacts.upload("one", broken)).isInstanceOf(IOException.class);
        assertThat(storedFiles()).isEmpty();
    }

    @Test
    void aBadFileIsRefusedByItsPath() {
        InputFiles files = new InputFiles(artifacts);

        assertThatThrownBy(() -> files.admit("one", "files", Map.of("a", 1)))
                .hasMessageStartingWith("files 'a': must be text");
        assertThatThrownBy(() -> files.admit("one", "files", Map.of("a", Map.of("base64", "?"))))
                .hasMessageStartingWith("files 'a': must be standard base64");
        assertThatThrownBy(() -> files.admit("one", "files", Map.of("a", Map.of("artifact_id", "ar"))))
                .hasMessageStartingWith("files 'a': There is no artifact");
        assertThatThrownBy(() -> files.admit("one", "files", Map.of("", "text")))
                .hasMessageStartingWith("files '': must not be missing or empty");
    }

    private List<Path> storedFiles() throws IOException {
        try (Stream<Path> files = Files.walk(folder.resolve("artifacts"))) {
            return files.filter(Files::isRegularFile).toList();
        }
    }

    private static InputStream closedStream() throws IOException {
        InputStream stream = InputStream.nullInputStream();
        stream.close();
        return stream;
    }

    private static InputStream bytesOf(String text) {
        return new ByteArrayInputStream(text.getBytes(UTF_8));
    }
}
