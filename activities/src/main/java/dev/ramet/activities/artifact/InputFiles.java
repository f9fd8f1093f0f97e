package dev.ramet.activities.artifact;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.admission.Limits;
import dev.ramet.activities.guest.Command;
import dev.ramet.activities.guest.GuestFiles;
import dev.ramet.workflows.ProblemCode;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The files that a candidate or a step brings: each is text, {@code {"base64": ...}} or {@code {"artifact_id": ...}}. */
public final class InputFiles {
    private static final int MAX_FILES = 1000;

    private final Artifacts artifacts;

    public InputFiles(Artifacts artifacts) {
        this.artifacts = artifacts;
    }

    /**
     * Checks and stores them. The result is the same however the content was sent, and whoever records it must {@link
     * Artifacts#refer} to its values.
     */
    public SortedMap<String, Blob> admit(String tenantId, String field, @Nullable Map<String, Object> given) {
        SortedMap<String, Blob> files = new TreeMap<>();
        if (given == null) {
            return files;
        }
        if (given.size() > MAX_FILES) {
            throw ProblemException.invalid(
                    field, "must have at most %d entries, not %d".formatted(MAX_FILES, given.size()));
        }
        given.forEach((path, content) -> {
            String entry = field + " " + ProblemException.quote(path);
            files.put(Limits.requiredText(entry, path, Command.MAX_PATH_BYTES), blobOf(tenantId, entry, content));
        });
        return files;
    }

    /** A repeat under the same key changes no file that has been written, even if a command has changed it since. */
    public void writeInto(GuestFiles guest, String tenantId, String key, Map<String, Blob> files) {
        new TreeMap<>(files).forEach((path, blob) -> {
            try (InputStream content = artifacts.open(tenantId, blob)) {
                guest.write(key + '\0' + path, path, content);
            } catch (IOException e) {
                throw new ProblemException(ProblemCode.UNAVAILABLE, "Cannot read an artifact: " + e.getMessage());
            }
        });
    }

    private Blob blobOf(String tenantId, String entry, @Nullable Object content) {
        if (content instanceof String text) {
            return artifacts.store(tenantId, new ByteArrayInputStream(Limits.utf8(entry, text)));
        }
        if (content instanceof Map<?, ?> form && form.size() == 1) {
            if (form.get("base64") instanceof String encoded) {
                return artifacts.store(tenantId, new ByteArrayInputStream(Limits.base64(entry, encoded)));
            }
            if (form.get("artifact_id") instanceof String artifactId) {
                return blobOfArtifact(tenantId, entry, artifactId);
            }
        }
        throw ProblemException.invalid(entry, "must be text, or an object with either base64 or artifact_id");
    }

    private Blob blobOfArtifact(String tenantId, String entry, String artifactId) {
        Artifacts.Artifact artifact;
        try {
            artifact = artifacts.describe(tenantId, artifactId);
        } catch (ProblemException missing) {
            throw missing.code() == ProblemCode.NOT_FOUND
                    ? ProblemException.invalid(entry, missing.problem().detail())
                    : missing;
        }
        if (artifact.sizeBytes() > Blob.MAX_INLINE_BYTES) {
            return new Blob(artifact.sizeBytes(), null, artifactId);
        }
        try (InputStream content = artifacts.open(tenantId, artifact)) {
            return artifacts.store(tenantId, content);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
