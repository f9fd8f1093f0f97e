package dev.ramet.activities.artifact;

import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.bucket.BucketFiles;
import dev.ramet.activities.catalog.Database;
import dev.ramet.workflows.ProblemCode;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.function.BooleanSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The artifacts' content in the bucket, as {@code artifacts/v1/TENANT/UUID}. The catalog says which object is whose, so
 * no transaction waits for the bucket. Each passes through a nameless temporary file, and is verified before it is read.
 */
final class ArtifactObjects implements ArtifactContent {
    private static final Logger LOG = LoggerFactory.getLogger(ArtifactObjects.class);
    /** Longer than any transfer, so that none is cut short. */
    private static final Duration GRACE = Duration.ofHours(1);

    private static final int AT_ONCE = 100;

    private record Row(String tenantId, String name) {}

    private final Database database;
    private final BucketFiles bucket;
    private final Optional<ArtifactFiles> older;
    private final InstantSource clock;
    private final DownloadBudget downloads;

    /** {@code older} has what this api stored before it had a bucket. */
    ArtifactObjects(
            Database database,
            BucketFiles bucket,
            Optional<ArtifactFiles> older,
            InstantSource clock,
            DownloadBudget downloads) {
        this.downloads = downloads;
        this.database = database;
        this.bucket = bucket;
        this.older = older;
        this.clock = clock;
    }

    @Override
    public Draft newDraft() {
        FileChannel file = newTemporaryFile();
        return new Draft() {
            @Override
            public void append(byte[] bytes) {
                ArtifactFiles.append(file, bytes);
            }

            @Override
            public void publish(String tenantId, String artifactId, Runnable keep) {
                upload(tenantId, artifactId, file, () -> {
                    keep.run();
                    return true;
                });
            }

            @Override
            public void close() {
                discard(file);
            }
        };
    }

    /** {@code isWanted} runs in the transaction that makes the object the artifact's content. */
    private void upload(String tenantId, String artifactId, FileChannel file, BooleanSupplier isWanted) {
        String name = UUID.randomUUID().toString();
        // The row first, so that no crash leaves an object that no row names.
        database.update("INSERT INTO artifact_objects VALUES (?, ?, ?, ?)", name, tenantId, artifactId, afterGrace());
        bucket.put(keyOf(tenantId, name), file);
        database.write(() -> {
            if (isWanted.getAsBoolean()) {
                retire(tenantId, artifactId);
                if (database.update(
                                "UPDATE artifact_objects SET delete_after_millis = NULL WHERE object_name = ? AND delete_after_millis > ?",
                                name,
                                clock.millis())
                        == 0) {
                    throw new ProblemException(
                            ProblemCode.UNAVAILABLE, "Storing the artifact took too long. Try again.");
                }
            }
            return true;
        });
    }

    @Override
    public boolean exists(String tenantId, String artifactId) {
        return objectOf(tenantId, artifactId).isPresent()
                || older.filter(files -> files.exists(tenantId, artifactId)).isPresent();
    }

    @Override
    public Optional<InputStream> open(String tenantId, String artifactId, long sizeBytes) {
        // The file first: it is deleted only after the object has taken its place.
        return older.flatMap(files -> files.open(tenantId, artifactId, sizeBytes))
                .or(() -> objectOf(tenantId, artifactId)
                        .map(name -> downloads.open(sizeBytes, () -> download(tenantId, artifactId, name, sizeBytes))));
    }

    private InputStream download(String tenantId, String artifactId, String name, long sizeBytes) {
        FileChannel file = newTemporaryFile();
        try {
            return ArtifactFiles.access(() -> {
                if (!bucket.get(keyOf(tenantId, name), sizeBytes, file)
                        || !ArtifactId.of(tenantId, BucketFiles.contentOf(file)).equals(artifactId)) {
                    throw new ProblemException(
                            ProblemCode.INTERNAL,
                            "Artifact %s is missing from the bucket, or damaged there. Uploading it again mends it."
                                    .formatted(artifactId));
                }
                return Channels.newInputStream(file.position(0));
            });
        } catch (RuntimeException e) {
            discard(file);
            throw e;
        }
    }

    @Override
    public void delete(String tenantId, String artifactId) {
        retire(tenantId, artifactId);
        older.ifPresent(files -> files.delete(tenantId, artifactId));
    }

    @Override
    public void tidy(Instant now) {
        for (List<Row> due = dueAt(now); !due.isEmpty(); due = dueAt(now)) {
            for (Row object : due) {
                bucket.delete(keyOf(object.tenantId(), object.name()));
                database.update("DELETE FROM artifact_objects WHERE object_name = ?", object.name());
            }
        }
        older.ifPresent(files -> files.forEach(this::moveToBucket));
    }

    private void moveToBucket(String tenantId, String artifactId, FileChannel file) throws IOException {
        if (!ArtifactId.of(tenantId, BucketFiles.contentOf(file)).equals(artifactId)) {
            LOG.error("Artifact {} of tenant {} is damaged, and stays out of the bucket", artifactId, tenantId);
            if (objectOf(tenantId, artifactId).isEmpty()) {
                return;
            }
        } else {
            // Writing the row keeps another replica from pruning it meanwhile.
            upload(
                    tenantId,
                    artifactId,
                    file,
                    () -> database.update(
                                    "UPDATE artifacts SET size_bytes = size_bytes WHERE tenant_id = ? AND artifact_id = ?",
                                    tenantId,
                                    artifactId)
                            > 0);
        }
        older.ifPresent(files -> files.delete(tenantId, artifactId));
    }

    private List<Row> dueAt(Instant now) {
        return database.sql(
                        "SELECT tenant_id, object_name FROM artifact_objects WHERE delete_after_millis < ? LIMIT ?",
                        now.toEpochMilli(),
                        AT_ONCE)
                .query((row, _) -> new Row(row.getString(1), row.getString(2)))
                .list();
    }

    private Optional<String> objectOf(String tenantId, String artifactId) {
        return database.sql("""
                        SELECT object_name FROM artifact_objects
                        WHERE tenant_id = ? AND artifact_id = ? AND delete_after_millis IS NULL LIMIT 1
                        """, tenantId, artifactId)
                .query((row, _) -> row.getString(1))
                .optional();
    }

    private void retire(String tenantId, String artifactId) {
        database.update("""
                UPDATE artifact_objects SET delete_after_millis = ?
                WHERE tenant_id = ? AND artifact_id = ? AND delete_after_millis IS NULL
                """, afterGrace(), tenantId, artifactId);
    }

    private long afterGrace() {
        return clock.instant().plus(GRACE).toEpochMilli();
    }

    private static String keyOf(String tenantId, String name) {
        return "artifacts/v1/" + tenantId + "/" + name;
    }

    /** On Linux its name is removed at once, so a killed api leaves nothing. */
    private static FileChannel newTemporaryFile() {
        return ArtifactFiles.access(
                () -> FileChannel.open(Files.createTempFile("ramet-artifact", ""), READ, WRITE, DELETE_ON_CLOSE));
    }

    private static void discard(FileChannel file) {
        ArtifactFiles.access(() -> {
            file.close();
            return true;
        });
    }
}
