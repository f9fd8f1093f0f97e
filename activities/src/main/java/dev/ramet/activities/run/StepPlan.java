package dev.ramet.activities.run;

import dev.ramet.activities.artifact.Blob;
import dev.ramet.activities.guest.Command;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What a step does, checked and in one form however it was sent. Stored as JSON, so that it can run again. */
record StepPlan(
        List<String> argv,
        Map<String, Blob> files,
        @Nullable String cwd,
        Map<String, String> env,
        @Nullable String user,
        String stdinBase64,
        @Nullable Double timeout) {
    Command toCommand() {
        return new Command(argv, cwd, env, user, Command.stdinOf(null, stdinBase64), timeout);
    }
}
