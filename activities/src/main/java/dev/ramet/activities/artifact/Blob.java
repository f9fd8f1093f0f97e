package dev.ramet.activities.artifact;

import org.jspecify.annotations.Nullable;

/** Bytes, as the catalog and REST hold them: a few inline, and more as an artifact. Equal content gives equal blobs. */
public record Blob(
        long sizeBytes, @Nullable String base64, @Nullable String artifactId) {
    static final int MAX_INLINE_BYTES = 4096;
}
