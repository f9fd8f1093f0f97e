package dev.ramet.activities.evaluation.trial;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.artifact.Blob;
import dev.ramet.activities.guest.GuestFiles;
import dev.ramet.activities.guest.GuestProcesses;
import dev.ramet.workflows.ProblemCode;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The inside of a candidate's sandbox. A key names one process there, so that a repeat attaches to it. */
public interface Workspace {
    GuestProcesses.Finished run(String key, List<String> argv, @Nullable Duration timeout);

    void write(Map<String, Blob> files);

    GuestFiles.Download read(String path);

    /** Whether a failure is about what the candidate has done or asked for, and not about its VM or an outage. */
    static boolean refused(ProblemException failure) {
        return Set.of(
                        ProblemCode.INVALID_REQUEST,
                        ProblemCode.FILE_NOT_FOUND,
                        ProblemCode.SANDBOX_FULL,
                        ProblemCode.CONFLICT)
                .contains(failure.code());
    }
}
