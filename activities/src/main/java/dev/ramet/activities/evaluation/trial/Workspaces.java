package dev.ramet.activities.evaluation.trial;

import com.google.protobuf.ByteString;
import dev.ramet.activities.artifact.Blob;
import dev.ramet.activities.artifact.InputFiles;
import dev.ramet.activities.catalog.Sandbox;
import dev.ramet.activities.guest.Command;
import dev.ramet.activities.guest.GuestFiles;
import dev.ramet.activities.guest.GuestProcesses;
import dev.ramet.activities.guest.Guests;
import dev.ramet.activities.guest.OutputBudget;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Opens sandboxes' workspaces over the guest link. */
public final class Workspaces {
    private final Guests guests;
    private final OutputBudget budget;
    private final InputFiles inputFiles;

    public Workspaces(Guests guests, OutputBudget budget, InputFiles inputFiles) {
        this.guests = guests;
        this.budget = budget;
        this.inputFiles = inputFiles;
    }

    /** Throws unless the sandbox is running. */
    public Workspace of(Sandbox sandbox) {
        GuestProcesses processes = guests.processesOf(sandbox);
        GuestFiles files = guests.filesOf(sandbox);
        return new Workspace() {
            @Override
            public GuestProcesses.Finished run(String key, List<String> argv, @Nullable Duration timeout) {
                Double seconds = timeout == null ? null : (double) timeout.toMillis() / 1000;
                try (OutputBudget.Share share = budget.newShare()) {
                    return processes.exec(
                            own(key), new Command(argv, null, null, null, ByteString.EMPTY, seconds), share);
                }
            }

            @Override
            public void write(Map<String, Blob> content) {
                inputFiles.writeInto(files, sandbox.tenantId(), own("files"), content);
            }

            @Override
            public GuestFiles.Download read(String path) {
                return files.read(path);
            }
        };
    }

    /** No user's idempotency key has a NUL, so none names one of these. */
    private static String own(String key) {
        return "evaluation\0" + key;
    }
}
