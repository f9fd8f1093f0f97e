package dev.ramet.activities.artifact;

import java.io.Closeable;
import java.io.InputStream;
import java.time.Instant;
import java.util.Optional;

/** Where the artifacts' bytes are kept. Only {@link #exists} and {@link #delete} may be called in a transaction. */
interface ArtifactContent {
    /** Closing one that was not published deletes it. */
    interface Draft extends Closeable {
        void append(byte[] bytes);

        /** Durable on return. It replaces earlier content, and so mends damage. {@code keep} writes the row. */
        void publish(String tenantId, String artifactId, Runnable keep);

        @Override
        void close();
    }

    Draft newDraft();

    boolean exists(String tenantId, String artifactId);

    Optional<InputStream> open(String tenantId, String artifactId, long sizeBytes);

    /** In the transaction that deletes the row. */
    void delete(String tenantId, String artifactId);

    /** Removes what a killed api was writing, and whatever else is left to be done. */
    void tidy(Instant now);
}
