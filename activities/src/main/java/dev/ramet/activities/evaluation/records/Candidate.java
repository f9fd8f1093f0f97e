package dev.ramet.activities.evaluation.records;

import dev.ramet.activities.artifact.Blob;
import dev.ramet.activities.artifact.CommandResult;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Where a candidate stands. Its inputs and outputs are read apart, since they can be large.
 *
 * @param losses how many of its sandboxes were lost or did not start
 * @param deposedIndex the leader that it beat
 */
public record Candidate(
        int index,
        String name,
        Status status,
        @Nullable String reason,
        @Nullable Double score,
        @Nullable Integer rank,
        int attempts,
        int losses,
        @Nullable String sandboxId,
        Holding holding,
        @Nullable String lostSandboxId,
        @Nullable Integer deposedIndex) {

    public enum Status {
        PENDING,
        RUNNING,
        PASSED,
        FAILED,
        TIMED_OUT,
        CANCELLED,
        ERROR;

        public boolean finished() {
            return this != PENDING && this != RUNNING;
        }
    }

    /** What has been decided for its sandbox. A released one is never kept. */
    public enum Holding {
        LIVE,
        PAUSED,
        RELEASED
    }

    /** Stored as JSON. */
    public record Inputs(
            Map<String, Blob> files,
            Map<String, String> env,
            @Nullable List<String> command) {}

    /** Stored as JSON. {@code omitted} says what was left out of the diff and the files, and why. */
    public record Outputs(
            @Nullable CommandResult command,
            @Nullable CommandResult judge,
            @Nullable Blob diff,
            Map<String, Blob> files,
            List<String> omitted,
            @Nullable Double duration) {
        public static final Outputs NONE = new Outputs(null, null, null, Map.of(), List.of(), null);

        List<Blob> blobs() {
            List<Blob> blobs = new ArrayList<>(files.values());
            Stream.of(command, judge).filter(Objects::nonNull).forEach(result -> blobs.addAll(result.blobs()));
            if (diff != null) {
                blobs.add(diff);
            }
            return blobs;
        }
    }
}
