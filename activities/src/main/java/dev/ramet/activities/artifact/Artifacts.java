package dev.ramet.activities.artifact;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.bucket.BucketFiles;
import dev.ramet.activities.catalog.Database;
import dev.ramet.workflows.ProblemCode;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.InstantSource;
import java.util.Base64;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Inputs, logs and diffs, kept out of workflow history and named by tenant and content. An artifact stays for as long as
 * an evaluation or a run refers to it, and for seven days after it was last stored.
 */
public final class Artifacts {
    public static final long MAX_BYTES = 1L << 30;

    private static final long MOST_DOWNLOADED_BYTES = 4 * MAX_BYTES;
    private static final Duration KEPT_UNREFERENCED = Duration.ofDays(7);
    private static final int PIECE_BYTES = 256 * 1024;
    private static final int PRUNED_AT_ONCE = 100;
    private static final String UNNEEDED = """
            kept_until_millis < ? AND NOT EXISTS (SELECT 1 FROM artifact_references AS reference
                WHERE reference.tenant_id = artifacts.tenant_id AND reference.artifact_id = artifacts.artifact_id)
            """;

    private final Database database;
    private final ArtifactContent files;
    private final InstantSource clock;

    public record Artifact(String artifactId, long sizeBytes) {}

    private record Key(String tenantId, String artifactId) {}

    public Artifacts(Database database, Path folder, InstantSource clock) {
        this(database, folder, null, clock);
    }

    /** With a bucket nothing is written to the folder, and {@link #prune} moves what is there to the bucket. */
    public Artifacts(Database database, @Nullable Path folder, @Nullable BucketFiles bucket, InstantSource clock) {
        Optional<ArtifactFiles> local = Optional.ofNullable(folder).map(ArtifactFiles::new);
        this.database = database;
        this.files = bucket == null
                ? local.orElseThrow(() -> new IllegalArgumentException(
                        "With PostgreSQL, artifacts need --ramet.bucket or --ramet.artifact-folder"))
                : new ArtifactObjects(database, bucket, local, clock, new DownloadBudget(MOST_DOWNLOADED_BYTES));
        this.clock = clock;
    }

    /** Durable on return. An {@code IOException} is the content's own. */
    public Artifact upload(String tenantId, InputStream content) throws IOException {
        ArtifactId id = new ArtifactId(tenantId);
        long sizeBytes = 0;
        try (ArtifactContent.Draft draft = files.newDraft()) {
            for (byte[] piece = content.readNBytes(PIECE_BYTES);
                    piece.length > 0;
                    piece = content.readNBytes(PIECE_BYTES)) {
                sizeBytes += piece.length;
                checkSize(sizeBytes);
                id.add(piece);
                draft.append(piece);
            }
            Artifact artifact = new Artifact(id.finish(), sizeBytes);
            draft.publish(tenantId, artifact.artifactId(), () -> keep(tenantId, artifact));
            return artifact;
        }
    }

    public static void checkSize(long sizeBytes) {
        if (sizeBytes > MAX_BYTES) {
            throw ProblemException.invalid("body", "an artifact can have at most %d bytes".formatted(MAX_BYTES));
        }
    }

    /** Whoever records the blob must {@link #refer} to it. */
    public Blob store(String tenantId, InputStream content) {
        try {
            byte[] start = content.readNBytes(Blob.MAX_INLINE_BYTES + 1);
            if (start.length <= Blob.MAX_INLINE_BYTES) {
                return new Blob(start.length, Base64.getEncoder().encodeToString(start), null);
            }
            Artifact artifact = upload(tenantId, new SequenceInputStream(new ByteArrayInputStream(start), content));
            return new Blob(artifact.sizeBytes(), null, artifact.artifactId());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public Artifact describe(String tenantId, String artifactId) {
        if (!ArtifactId.isWellFormed(artifactId) || !files.exists(tenantId, artifactId)) {
            throw notFound(artifactId);
        }
        return database.sql(
                        "SELECT size_bytes FROM artifacts WHERE tenant_id = ? AND artifact_id = ?",
                        tenantId,
                        artifactId)
                .query((row, _) -> new Artifact(artifactId, row.getLong(1)))
                .optional()
                .orElseThrow(() -> notFound(artifactId));
    }

    public InputStream open(String tenantId, Artifact artifact) {
        return files.open(tenantId, artifact.artifactId(), artifact.sizeBytes())
                .orElseThrow(() -> notFound(artifact.artifactId()));
    }

    public InputStream open(String tenantId, Blob blob) {
        return blob.artifactId() == null
                ? new ByteArrayInputStream(Base64.getDecoder().decode(Objects.requireNonNull(blob.base64())))
                : open(tenantId, new Artifact(blob.artifactId(), blob.sizeBytes()));
    }

    /** Keeps the blobs until {@link #release}. It joins the caller's transaction. */
    public void refer(String tenantId, String ownerId, Collection<Blob> blobs) {
        List<String> ids = blobs.stream()
                .map(Blob::artifactId)
                .filter(Objects::nonNull)
                .distinct()
                .toList();
        if (ids.isEmpty()) {
            return;
        }
        database.write(() -> {
            for (String artifactId : ids) {
                database.update(
                        "INSERT INTO artifact_references VALUES (?, ?, ?) ON CONFLICT DO NOTHING",
                        tenantId,
                        ownerId,
                        describe(tenantId, artifactId).artifactId());
            }
            return true;
        });
    }

    public void release(String tenantId, String ownerId) {
        database.update("DELETE FROM artifact_references WHERE tenant_id = ? AND owner_id = ?", tenantId, ownerId);
    }

    public void prune() {
        // Found outside the transaction, which would otherwise hold up every writer for the whole scan.
        for (List<Key> keys = unneeded(); !keys.isEmpty(); keys = unneeded()) {
            keys.forEach(key -> database.write(() -> deleteIfUnneeded(key)));
        }
        files.tidy(clock.instant());
    }

    private List<Key> unneeded() {
        return database.sql(
                        "SELECT tenant_id, artifact_id FROM artifacts WHERE " + UNNEEDED + " LIMIT ?",
                        clock.millis(),
                        PRUNED_AT_ONCE)
                .query((row, _) -> new Key(row.getString(1), row.getString(2)))
                .list();
    }

    private boolean deleteIfUnneeded(Key key) {
        boolean deleted = database.update(
                        "DELETE FROM artifacts WHERE tenant_id = ? AND artifact_id = ? AND " + UNNEEDED,
                        key.tenantId(),
                        key.artifactId(),
                        clock.millis())
                > 0;
        if (deleted) {
            files.delete(key.tenantId(), key.artifactId());
        }
        return deleted;
    }

    private void keep(String tenantId, Artifact artifact) {
        database.update(
                """
                INSERT INTO artifacts VALUES (?, ?, ?, ?)
                ON CONFLICT (tenant_id, artifact_id) DO UPDATE SET kept_until_millis = excluded.kept_until_millis
                """,
                tenantId,
                artifact.artifactId(),
                artifact.sizeBytes(),
                clock.instant().plus(KEPT_UNREFERENCED).toEpochMilli());
    }

    private static ProblemException notFound(String artifactId) {
        return new ProblemException(
                ProblemCode.NOT_FOUND,
                "There is no artifact %s. One that nothing refers to is kept for %d days."
                        .formatted(ProblemException.quote(artifactId), KEPT_UNREFERENCED.toDays()));
    }
}
